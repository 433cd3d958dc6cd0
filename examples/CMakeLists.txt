# A project of its own, which builds against an installed pllf:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=/where/pllf/is
cmake_minimum_required(VERSION 3.25)
project(pllf_examples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(pllf REQUIRED COMPONENTS linear torch tuning xgboost)
  enable_testing()
endif()

foreach(component linear torch tuning xgboost)
  add_executable(example_${component} ${component}.cpp)
  set_target_properties(example_${component} PROPERTIES CXX_SCAN_FOR_MODULES OFF)
  target_link_libraries(example_${component} PRIVATE pllf::${component})
  if(PROJECT_IS_TOP_LEVEL)
    add_test(NAME ${component} COMMAND example_${component})
  else()
    # Within pllf's own build they are here only for clang-tidy to find.
    set_target_properties(example_${component} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()
