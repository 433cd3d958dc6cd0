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
pllf_test(torch SOURCES torch_test.cpp LINK pllf::torch pllf::xgboost pllf::decisions)
pllf_test(decisions SOURCES solvers_test.cpp decision_losses_test.cpp LINK pllf::decisions)
pllf_test(learners SOURCES learners_test.cpp LINK pllf::data)
pllf_test(data SOURCES parquet_test.cpp LINK pllf::data Parquet::parquet_shared)
pllf_test(tuning SOURCES paper_test.cpp search_test.cpp LINK pllf::data)

add_test(NAME command COMMAND Python::Interpreter -B -m pytest -q -p no:cacheprovider
                              ${CMAKE_CURRENT_SOURCE_DIR}/command)
set_tests_properties(command PROPERTIES ENVIRONMENT "PLLF_BIN=${PROJECT_BINARY_DIR}/bin")

add_test(NAME installed_examples COMMAND ${CMAKE_COMMAND}
  -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER}
  "-DDEPENDENCIES=${CMAKE_PREFIX_PATH}" -P ${CMAKE_CURRENT_SOURCE_DIR}/installed_examples.cmake)
