# Installs the build, then builds and runs the examples against what was installed.
set(root ${BUILD}/installed)
file(REMOVE_RECURSE ${root})

macro(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endmacro()
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${root}/prefix)
run(${root}/prefix/bin/pllf --version)
set(ENV{CMAKE_PREFIX_PATH} ${root}/prefix)
execute_process(COMMAND ${CMAKE_COMMAND} -S ${SOURCE}/examples -B ${root}/examples -G Ninja
                        -DCMAKE_CXX_COMPILER=${COMPILER} "-DCMAKE_PREFIX_PATH=${DEPENDENCIES}"
                COMMAND_ERROR_IS_FATAL ANY)
run(${CMAKE_COMMAND} --build ${root}/examples)
run(${CMAKE_CTEST_COMMAND} --test-dir ${root}/examples --output-on-failure --no-tests=error)

# An XGBoost user needs neither LibTorch nor anything that the other components link.
file(WRITE ${root}/alone/CMakeLists.txt "cmake_minimum_required(VERSION 3.25)
project(alone CXX)
find_package(pllf REQUIRED COMPONENTS xgboost)
if(TARGET torch OR TARGET pllf::torch OR NOT TARGET pllf::xgboost)
  message(FATAL_ERROR \"find_package brought in the wrong components\")
endif()")
execute_process(COMMAND ${CMAKE_COMMAND} -S ${root}/alone -B ${root}/alone/build -G Ninja
                        -DCMAKE_CXX_COMPILER=${COMPILER} "-DCMAKE_PREFIX_PATH=${DEPENDENCIES}"
                COMMAND_ERROR_IS_FATAL ANY)
