find_package(nlohmann_json 3.11 REQUIRED)

pllf_library(core)
target_link_libraries(pllf_core PRIVATE nlohmann_json::nlohmann_json)
pllf_vector_kernels(pllf_core)
