find_package(Eigen3 REQUIRED NO_MODULE)
find_package(highs 1.15 REQUIRED)
find_package(TBB REQUIRED)

pllf_library(decisions
  src/decision_losses.cpp src/flow.cpp src/highs_solver.cpp src/knapsack.cpp src/linear_program.cpp
  src/lp_reader.cpp src/lp_tokens.cpp src/margin_loss.cpp src/measures.cpp src/mps_reader.cpp
  src/portfolio.cpp src/problem.cpp src/problems.cpp src/program_text.cpp src/regret.cpp
  src/shortest_path.cpp src/tableau.cpp src/tiers.cpp)
target_link_libraries(pllf_decisions PRIVATE Eigen3::Eigen highs::highs TBB::tbb)
