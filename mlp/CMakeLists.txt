find_package(nlohmann_json 3.11 REQUIRED)

pllf_library(mlp)
target_link_libraries(pllf_mlp PRIVATE nlohmann_json::nlohmann_json)
