if(NOT TARGET Parquet::parquet_shared)
  find_package(Arrow REQUIRED)
  find_package(Parquet REQUIRED)
endif()
find_package(utf8proc REQUIRED)

pllf_library(tables)
target_link_libraries(pllf_tables PRIVATE Arrow::arrow_shared Parquet::parquet_shared utf8proc::utf8proc)
