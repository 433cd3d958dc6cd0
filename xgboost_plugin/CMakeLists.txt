if(NOT TARGET xgboost::xgboost)
  find_package(xgboost 3.1 REQUIRED)
endif()
find_package(nlohmann_json 3.11 REQUIRED)

pllf_library(xgboost)
target_link_libraries(pllf_xgboost PUBLIC xgboost::xgboost PRIVATE nlohmann_json::nlohmann_json)
