find_package(Eigen3 REQUIRED NO_MODULE)
find_package(highs 1.15 REQUIRED)
find_package(TBB REQUIRED)

pllf_library(decisions)
pllf_vector_kernels(pllf_decisions)
target_link_libraries(pllf_decisions PRIVATE Eigen3::Eigen highs::highs TBB::tbb)
