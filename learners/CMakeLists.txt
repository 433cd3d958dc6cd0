pllf_library(learners)
target_link_libraries(pllf_learners PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(pllf_learners PRIVATE
  PLLF_TORCH_LIBRARY="${CMAKE_SHARED_LIBRARY_PREFIX}pllf_torch${CMAKE_SHARED_LIBRARY_SUFFIX}")
