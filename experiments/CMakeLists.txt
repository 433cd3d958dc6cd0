find_package(CLI11 2.3 REQUIRED)
find_package(TBB REQUIRED)

add_library(pllf_experiment STATIC case.cpp synthetic.cpp)
pllf_target(pllf_experiment)
target_link_libraries(pllf_experiment PUBLIC pllf::workflow CLI11::CLI11 TBB::tbb)
add_dependencies(pllf_experiment pllf_torch)

add_library(pllf_adapters STATIC adapters.cpp)
pllf_target(pllf_adapters)
target_include_directories(pllf_adapters INTERFACE .)
target_link_libraries(pllf_adapters PUBLIC pllf::learners PRIVATE pllf::torch)

pllf_program(pllf-paper paper.cpp figure.cpp)
target_link_libraries(pllf-paper PRIVATE pllf_adapters)
install(TARGETS pllf-paper)
pllf_program(pllf-studies
  studies.cpp geometry_identification.cpp geometry_methods.cpp geometry_rates.cpp search_studies.cpp)
pllf_program(pllf-demo-data demo_data.cpp)
pllf_program(pllf-speed speed.cpp)
target_link_libraries(pllf-speed PRIVATE pllf::torch)
foreach(program pllf-paper pllf-studies pllf-demo-data pllf-speed)
  target_link_libraries(${program} PRIVATE pllf_experiment)
endforeach()
