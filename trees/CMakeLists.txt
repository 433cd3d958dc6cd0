find_package(nlohmann_json 3.11 REQUIRED)

pllf_library(trees)
pllf_vector_kernels(pllf_trees)
target_link_libraries(pllf_trees PRIVATE nlohmann_json::nlohmann_json)
