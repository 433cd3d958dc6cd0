# Settings that every target of this project shares.
function(pllf_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-math-errno -fno-trapping-math)
  file(RELATIVE_PATH to_libraries /${CMAKE_INSTALL_BINDIR} /${CMAKE_INSTALL_LIBDIR})
  set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CXX_SCAN_FOR_MODULES OFF
    # The build tree has the installed layout, so that one search path serves both.
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH "${CMAKE_INSTALL_RPATH};${origin};${origin}/${to_libraries}"
    INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

# The library pllf::<name> of the current folder. Libraries are shared, because the command and
# the Torch learner that it loads later must see one copy of the core. A wheel links them into
# its one module instead.
function(pllf_library name)
  set(target pllf_${name})
  if(SKBUILD)
    add_library(${target} STATIC ${ARGN})
  else()
    add_library(${target} SHARED ${ARGN})
  endif()
  add_library(pllf::${name} ALIAS ${target})
  pllf_target(${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  list(TRANSFORM pllf_${name}_needs PREPEND pllf:: OUTPUT_VARIABLE needed)
  target_link_libraries(${target} PUBLIC ${needed})
  if(SKBUILD)
    return()
  endif()
  install(TARGETS ${target} EXPORT pllf-${name})
  install(DIRECTORY include/ TYPE INCLUDE)
  install(EXPORT pllf-${name} NAMESPACE pllf:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/pllf)
endfunction()

function(pllf_program target)
  add_executable(${target} ${ARGN})
  pllf_target(${target})
endfunction()
