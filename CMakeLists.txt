cmake_minimum_required(VERSION 3.25)
project(pllf VERSION 0.1.0 DESCRIPTION "Train predictors for the decision they feed" LANGUAGES CXX)

set(PLLF_COMPONENTS "all" CACHE STRING
    "What to build: all, or any of the components in cmake/Components.cmake")
option(PLLF_BUILD_TESTS "Build the tests (needs the cli component, or all)" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Components.cmake)
include(cmake/Targets.cmake)
if(SKBUILD)
  include(python/wheel/Dependencies.cmake)
endif()

if(PLLF_COMPONENTS STREQUAL "all")
  set(PLLF_COMPONENTS ${pllf_all_components})
endif()
pllf_with_dependencies(pllf_built ${PLLF_COMPONENTS})
if("workflow" IN_LIST pllf_built AND NOT "data" IN_LIST pllf_built)
  list(APPEND pllf_built data)
endif()
foreach(component IN LISTS pllf_built)
  if(component MATCHES "^(xgboost|torch)$")
    add_subdirectory(${component}_plugin)
  elseif(component STREQUAL "data")
    add_library(pllf_data INTERFACE)
    pllf_component(data INTERFACE)
  else()
    add_subdirectory(${component})
  endif()
endforeach()

if(SKBUILD)
  return()
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(pllfConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/pllfConfig.cmake cmake/Components.cmake
              ${PROJECT_BINARY_DIR}/pllfConfigVersion.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/pllf)

if(PLLF_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(TARGET pllf_torch)
    add_subdirectory(examples)
  endif()
endif()
