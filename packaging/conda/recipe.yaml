# The command, the C++ libraries and the Python package. Build it with
#   rattler-build build --recipe packaging/conda/recipe.yaml --channel conda-forge
# It leaves out pllf::torch, which must match the user's own LibTorch, and the MPI module.
package:
  name: pllf
  version: 0.1.0

source:
  path: ../..

build:
  script:
    - >
      cmake -S . -B build -G Ninja ${CMAKE_ARGS} -DCMAKE_INSTALL_PREFIX=$PREFIX
      -DCMAKE_INSTALL_LIBDIR=lib -DPython_EXECUTABLE=$PYTHON -DPLLF_COMPONENTS='cli;python'
      -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
    - cmake --build build --parallel $CPU_COUNT
    - cmake --install build

requirements:
  build:
    - cxx-compiler
    - cmake >=3.25
    - ninja
  host:
    - python 3.12.*
    - nanobind 2.12.*
    - libxgboost 3.4.* cpu*
    - eigen 5.0.*
    - highs 1.15.*
    - tbb-devel
    - libhwy 1.4.*
    - libarrow 25.0.*
    - libparquet 25.0.*
    - libutf8proc
    - cli11
    - nlohmann_json
    - zlib
  run:
    - python
    - numpy
    - pyarrow-core 25.0.*
    - scikit-learn >=1.6
    - py-xgboost 3.4.*
    - highs 1.15.*
    - nlohmann_json

tests:
  - script:
      - pllf --version
  - python:
      imports: [pllf]
      pip_check: false

about:
  license: Apache-2.0
  license_file: LICENSE
  summary: Train predictors for the decision that they feed
