find_package(nlohmann_json 3.11 REQUIRED)
find_package(ZLIB REQUIRED)

pllf_library(storage)
target_link_libraries(pllf_storage PUBLIC nlohmann_json::nlohmann_json PRIVATE ZLIB::ZLIB)
