find_package(GTest REQUIRED)
find_package(highs REQUIRED)
find_package(hwy REQUIRED)
find_package(Parquet REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter)

function(pllf_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LINK")
  pllf_program(${name}_test ${test_SOURCES})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${name}_test PRIVATE -O1)
  target_link_libraries(${name}_test PRIVATE ${test_LINK} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()

pllf_test(core SOURCES loss_test.cpp objective_test.cpp LINK pllf::core hwy::hwy)
pllf_test(linear SOURCES linear_test.cpp LINK pllf::linear highs::highs)
pllf_test(xgboost SOURCES xgboost_test.cpp LINK pllf::xgboost)
pllf_test(decisions SOURCES solvers_test.cpp program_files_test.cpp decision_losses_test.cpp
          LINK pllf::decisions highs::highs)
pllf_test(learners SOURCES learners_test.cpp LINK pllf::data)
pllf_test(data SOURCES parquet_test.cpp LINK pllf::data Parquet::parquet_shared)
pllf_test(tuning SOURCES paper_test.cpp search_test.cpp LINK pllf::data)
target_compile_definitions(tuning_test PRIVATE PLLF_SAVED="${CMAKE_CURRENT_SOURCE_DIR}/command/saved")

add_library(pllf_fuzz_targets STATIC fuzz/targets.cpp)
pllf_target(pllf_fuzz_targets)
target_link_libraries(pllf_fuzz_targets PUBLIC pllf::data)
target_compile_definitions(pllf_fuzz_targets PUBLIC
  PLLF_SAVED_MODEL="${CMAKE_CURRENT_SOURCE_DIR}/command/saved/format-2"
  PLLF_FINDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/finds")
pllf_test(finds SOURCES fuzz/finds_test.cpp LINK pllf_fuzz_targets)
# Only `make fuzz` builds this.
pllf_program(fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE pllf_fuzz_targets -fsanitize=fuzzer)

function(pllf_pytest name)
  add_test(NAME ${name} COMMAND Python::Interpreter -B -m pytest -q -p no:cacheprovider
                                ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${ARGN})
  # Tests run side by side, where the frameworks' spinning threads would starve each other.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION OMP_NUM_THREADS=set:1 ENVIRONMENT
    "PLLF_BIN=${PROJECT_BINARY_DIR}/bin;PYTHONPATH=${PROJECT_BINARY_DIR}/python;CXX=${CMAKE_CXX_COMPILER}")
endfunction()

if(NOT TARGET pllf_torch)  # As in the sanitized build.
  pllf_pytest(command -k "not format-1 and not within_a_gigabyte and not test_report and not test_examples")
  return()
endif()
pllf_test(torch SOURCES torch_test.cpp LINK pllf::torch pllf::xgboost pllf::decisions)
foreach(folder command python docs)
  pllf_pytest(${folder})
endforeach()
