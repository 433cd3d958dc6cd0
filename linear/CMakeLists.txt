find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json 3.11 REQUIRED)

pllf_library(linear)
target_link_libraries(pllf_linear PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json)
