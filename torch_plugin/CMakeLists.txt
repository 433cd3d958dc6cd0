find_package(Torch 2.11 REQUIRED)

pllf_library(torch)
target_link_libraries(pllf_torch PUBLIC torch)
