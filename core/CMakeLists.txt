find_package(hwy 1.1 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

pllf_library(core
  src/batch.cpp src/boosting.cpp src/dataset.cpp src/dense.cpp src/elementwise.cpp
  src/features.cpp src/learner.cpp src/loss.cpp src/objective.cpp src/piecewise.cpp src/training.cpp)
# Highway includes each kernel's source again, by name, once for every instruction set.
target_include_directories(pllf_core PRIVATE src)
target_link_libraries(pllf_core PRIVATE hwy::hwy nlohmann_json::nlohmann_json)
