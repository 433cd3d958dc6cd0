find_package(Torch 2.11 REQUIRED)

pllf_library(torch src/autograd_network.cpp src/loss.cpp src/operator.cpp src/script.cpp)
target_link_libraries(pllf_torch PUBLIC torch)
