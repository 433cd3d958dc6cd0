find_package(Eigen3 REQUIRED NO_MODULE)
find_package(TBB REQUIRED)

pllf_library(tuning)
target_link_libraries(pllf_tuning PRIVATE Eigen3::Eigen TBB::tbb)
