# A project of its own, which builds against an installed pllf:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=/where/pllf/is
cmake_minimum_required(VERSION 3.25)
project(pllf_examples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(pllf REQUIRED COMPONENTS linear torch tuning xgboost)
  enable_testing()
endif()

# example(<name> <the libraries that it needs>...)
function(example name)
  add_executable(example_${name} ${name}.cpp)
  set_target_properties(example_${name} PROPERTIES CXX_SCAN_FOR_MODULES OFF)
  target_link_libraries(example_${name} PRIVATE ${ARGN})
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1)
endfunction()

example(evolve pllf::tuning)
example(linear pllf::linear)
example(row_costs pllf::xgboost)
example(spo_plus pllf::torch pllf::decisions)
example(torch pllf::torch)
example(tune_loss pllf::tuning pllf::xgboost)
example(tuning pllf::tuning)
example(xgboost pllf::xgboost)
