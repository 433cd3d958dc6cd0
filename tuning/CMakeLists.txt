find_package(Eigen3 REQUIRED NO_MODULE)
find_package(TBB REQUIRED)

pllf_library(tuning
  src/evidence.cpp src/expansion.cpp src/folds.cpp src/ga.cpp src/jobs.cpp src/levels.cpp src/link.cpp
  src/outliers.cpp src/paper.cpp
  src/predictor.cpp src/recipe.cpp src/search.cpp src/shape_search.cpp src/trials.cpp
  src/tune_loss.cpp src/validation.cpp src/workbench.cpp)
target_link_libraries(pllf_tuning PRIVATE Eigen3::Eigen TBB::tbb)
