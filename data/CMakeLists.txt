if(NOT TARGET Parquet::parquet_shared)
  find_package(Arrow REQUIRED)
  find_package(Parquet REQUIRED)
endif()
find_package(utf8proc REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

pllf_library(data
  src/cells.cpp src/coding.cpp src/copies.cpp src/csv_lines.cpp src/csv_output.cpp src/dates.cpp
  src/files.cpp src/fitted_costs.cpp src/header.cpp src/item_list.cpp src/job_summary.cpp
  src/keys.cpp src/learners.cpp src/model_folder.cpp src/names.cpp src/numbers.cpp src/parts.cpp
  src/posed_problem.cpp src/problem_builder.cpp src/recipe_file.cpp src/rows.cpp src/schema.cpp
  src/shared_dates.cpp src/summary.cpp src/table.cpp src/table_reader.cpp src/target_check.cpp
  src/training_job.cpp)
target_link_libraries(pllf_data
  PUBLIC nlohmann_json::nlohmann_json
  PRIVATE Arrow::arrow_shared Parquet::parquet_shared utf8proc::utf8proc ${CMAKE_DL_LIBS})
target_compile_definitions(pllf_data PRIVATE
  PLLF_TORCH_LIBRARY="${CMAKE_SHARED_LIBRARY_PREFIX}pllf_torch${CMAKE_SHARED_LIBRARY_SUFFIX}")
