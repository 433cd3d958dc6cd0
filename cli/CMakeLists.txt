find_package(CLI11 2.3 REQUIRED)
find_package(MPI COMPONENTS CXX)

pllf_program(pllf command_line.cpp commands.cpp mpi.cpp main.cpp)
target_compile_definitions(pllf PRIVATE PLLF_VERSION="${PROJECT_VERSION}"
  PLLF_MPI_MODULE="${CMAKE_SHARED_MODULE_PREFIX}pllf_mpi${CMAKE_SHARED_MODULE_SUFFIX}")
target_link_libraries(pllf PRIVATE pllf::workflow CLI11::CLI11 ${CMAKE_DL_LIBS})
if(TARGET pllf_torch)
  add_dependencies(pllf pllf_torch)
endif()
install(TARGETS pllf)

if(MPI_FOUND)
  add_library(pllf_mpi MODULE mpi_module.cpp)
  pllf_target(pllf_mpi)
  target_link_libraries(pllf_mpi PRIVATE pllf::tuning MPI::MPI_CXX)
  add_dependencies(pllf pllf_mpi)
  install(TARGETS pllf_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
