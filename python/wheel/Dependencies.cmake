# A wheel holds all of pllf in one module. It takes Arrow from pyarrow and XGBoost from the xgboost
# package when it runs, and carries copies of the small libraries that it was built with.
set(PLLF_COMPONENTS python)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
function(pllf_ask_python out code)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "${code}" OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${out} "${answer}" PARENT_SCOPE)
endfunction()

pllf_ask_python(pyarrow "import pyarrow; print(pyarrow.__path__[0])")
foreach(name Arrow Parquet)
  string(TOLOWER ${name} library)
  file(GLOB file ${pyarrow}/lib${library}.so.*)
  if(NOT file)
    message(FATAL_ERROR "a wheel is built against PyPI's pyarrow, which ${Python_EXECUTABLE} lacks")
  endif()
  add_library(${name}::${library}_shared SHARED IMPORTED)
  set_target_properties(${name}::${library}_shared PROPERTIES
    IMPORTED_LOCATION ${file} INTERFACE_INCLUDE_DIRECTORIES ${pyarrow}/include)
endforeach()
include_directories(SYSTEM BEFORE ${pyarrow}/include)

pllf_ask_python(TBB_ROOT "from importlib.metadata import files
print(next(f.locate().parent for f in files('tbb-devel') if f.name == 'TBBConfig.cmake'))")

add_library(late_xgboost STATIC ${CMAKE_CURRENT_LIST_DIR}/late_xgboost.cpp)
add_library(xgboost::xgboost ALIAS late_xgboost)
pllf_target(late_xgboost)
target_include_directories(late_xgboost BEFORE
  PUBLIC ${CMAKE_CURRENT_LIST_DIR} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
