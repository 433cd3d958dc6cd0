find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.9 CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS
  src/bound_loss.cpp src/catalogue.cpp src/losses.cpp src/model.cpp src/module.cpp
  src/own_learner.cpp src/problems.cpp src/search.cpp src/tune_loss.cpp)
pllf_target(_core)
target_link_libraries(_core PRIVATE pllf::workflow ${CMAKE_DL_LIBS})
target_compile_definitions(_core PRIVATE PLLF_VERSION="${PROJECT_VERSION}")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/pllf)

if(SKBUILD)
  target_compile_definitions(_core PRIVATE PLLF_WHEEL)
  set_target_properties(_core PROPERTIES
    INSTALL_RPATH "$ORIGIN;$ORIGIN/../pyarrow" INSTALL_RPATH_USE_LINK_PATH OFF)
  install(TARGETS _core DESTINATION pllf)
  foreach(package hwy highs TBB utf8proc)
    find_package(${package} REQUIRED)
    string(TOLOWER ${package} library)
    get_target_property(file ${package}::${library} LOCATION)
    # One copy, under the name that the module asks for.
    string(REGEX MATCH "lib[^/]*\\.so(\\.[0-9]+)?" name ${file})
    file(REAL_PATH ${file} file)
    install(FILES ${file} DESTINATION pllf RENAME ${name})
  endforeach()
  return()
endif()

# In the build tree, PYTHONPATH=build/python finds the package.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} pllf/*.py* pllf/py.typed)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/pllf)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source} SYMBOLIC)
endforeach()
set(site ${CMAKE_INSTALL_LIBDIR}/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
set_property(TARGET _core APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../../.." "$ORIGIN/../../${CMAKE_INSTALL_LIBDIR}")
install(TARGETS _core DESTINATION ${site}/pllf)
install(FILES ${sources} DESTINATION ${site}/pllf)

# Within pllf's own build this is here only for clang-tidy to find.
add_library(late_xgboost OBJECT EXCLUDE_FROM_ALL wheel/late_xgboost.cpp)
pllf_target(late_xgboost)
target_include_directories(late_xgboost PRIVATE wheel ../core/include)
