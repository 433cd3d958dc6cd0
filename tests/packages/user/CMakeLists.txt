# An XGBoost user, who needs neither LibTorch nor anything that the other components link.
cmake_minimum_required(VERSION 3.25)
project(user CXX)

if(PLLF_URL)
  include(FetchContent)
  set(PLLF_COMPONENTS xgboost)
  FetchContent_Declare(pllf GIT_REPOSITORY ${PLLF_URL} GIT_TAG ${PLLF_TAG})
  FetchContent_MakeAvailable(pllf)
else()
  find_package(pllf REQUIRED COMPONENTS xgboost)
endif()
if(TARGET torch OR TARGET pllf::torch OR TARGET pllf::decisions)
  message(FATAL_ERROR "components came that were not asked for")
endif()

add_executable(job ../../../examples/xgboost.cpp)
target_link_libraries(job PRIVATE pllf::xgboost)
