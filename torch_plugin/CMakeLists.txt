find_package(Torch 2.11 REQUIRED)

# LibTorch's headers are slow to compile, so only the sources on the first line include them.
pllf_library(torch
  src/autograd_network.cpp src/loss.cpp src/operator.cpp src/script.cpp
  src/fused_network.cpp src/mlp.cpp)
target_link_libraries(pllf_torch PUBLIC torch)
