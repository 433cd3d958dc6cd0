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

# The library pllf::<name>, of every source under the current folder's src/. Libraries are shared,
# because the command and the Torch learner that it loads later must see one copy of the core. A wheel
# links them into its one module instead.
function(pllf_library name)
  set(target pllf_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  if(SKBUILD)
    add_library(${target} STATIC ${sources})
  else()
    add_library(${target} SHARED ${sources})
  endif()
  pllf_target(${target})
  target_include_directories(${target} PRIVATE src PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  pllf_component(${name} PUBLIC)
  if(NOT SKBUILD)
    install(DIRECTORY include/ TYPE INCLUDE)
  endif()
endfunction()

# Links pllf_<name> to the components that it needs, and offers it as pllf::<name>.
function(pllf_component name scope)
  add_library(pllf::${name} ALIAS pllf_${name})
  set_target_properties(pllf_${name} PROPERTIES EXPORT_NAME ${name})
  list(TRANSFORM pllf_${name}_needs PREPEND pllf:: OUTPUT_VARIABLE needed)
  target_link_libraries(pllf_${name} ${scope} ${needed})
  if(NOT SKBUILD)
    install(TARGETS pllf_${name} EXPORT pllf-${name})
    install(EXPORT pllf-${name} NAMESPACE pllf:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/pllf)
  endif()
endfunction()

# For a library whose kernels Highway compiles once for each instruction set. It need not compile for
# those that add nothing to AVX2 or AVX-512 here, or whose vectors cannot be held in arrays.
function(pllf_vector_kernels target)
  find_package(hwy 1.1 REQUIRED)
  target_link_libraries(${target} PRIVATE hwy::hwy)
  set(skipped SSSE3 SSE4 AVX3_DL AVX3_ZEN4 AVX3_SPR AVX10_2 ALL_SVE RVV)
  list(JOIN skipped "|HWY_" skipped)
  target_compile_definitions(${target} PRIVATE "HWY_DISABLED_TARGETS=(HWY_${skipped})")
endfunction()

function(pllf_program target)
  add_executable(${target} ${ARGN})
  pllf_target(${target})
endfunction()
