find_package(GTest REQUIRED)
find_package(highs REQUIRED)
find_package(hwy REQUIRED)
find_package(Parquet REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter)

# The program <folder>_test, of every *_test.cpp in that folder, linked to the other arguments.
function(pllf_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  pllf_program(${folder}_test ${sources})
  set_target_properties(${folder}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(${folder}_test PRIVATE .)
  target_compile_options(${folder}_test PRIVATE -O1)
  target_link_libraries(${folder}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
endfunction()

pllf_test(core pllf::core hwy::hwy)
pllf_test(fitting pllf::fitting hwy::hwy)
pllf_test(linear pllf::linear highs::highs)
pllf_test(xgboost_plugin pllf::xgboost)
pllf_test(decisions pllf::decisions highs::highs)
pllf_test(learners pllf::learners pllf::decisions)
pllf_test(tuning pllf::tuning pllf::learners)
pllf_test(tables pllf::tables)
pllf_test(features pllf::features Parquet::parquet_shared)
pllf_test(storage pllf::storage)
target_compile_definitions(storage_test PRIVATE PLLF_SAVED="${CMAKE_CURRENT_SOURCE_DIR}/command/saved")
pllf_test(workflow pllf::data)

add_library(pllf_fuzz_targets STATIC fuzz/targets.cpp)
pllf_target(pllf_fuzz_targets)
target_link_libraries(pllf_fuzz_targets PUBLIC pllf::storage)
target_compile_definitions(pllf_fuzz_targets PUBLIC
  PLLF_SAVED_MODEL="${CMAKE_CURRENT_SOURCE_DIR}/command/saved/format-2"
  PLLF_FINDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/finds")
pllf_test(fuzz pllf_fuzz_targets)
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
pllf_test(torch_plugin pllf::torch pllf::xgboost pllf::tuning)
pllf_test(experiments pllf_adapters pllf::tuning)
foreach(folder command python docs)
  pllf_pytest(${folder})
endforeach()
