name: pllf
channels: [conda-forge]
dependencies:
  # Build
  - cxx-compiler
  - gxx=15
  - cmake=4.4
  - ninja=1.13
  - ccache=4
  # Libraries
  - libtorch=2.13.*=cpu*
  - libxgboost=3.4.*=cpu*
  - eigen=5.0
  - highs=1.15
  - tbb-devel=2023.1
  - libhwy=1.4
  - libarrow=25.0
  - libparquet=25.0
  - libutf8proc=2.11
  - cli11=2.7
  - nlohmann_json=3.12
  - zlib=1
  - openmpi=5.0
  # The Python package, and what it is tested beside
  - python=3.12
  - nanobind=2.12
  - scikit-build-core=1.1
  - pyarrow-core=25.0
  - scikit-learn=1.9
  - pandas=3.0
  - pytorch=2.13.*=cpu*
  - py-xgboost=3.4.*=cpu*
  - lightgbm=4.7.*=cpu*
  - distributed=2026.8
  - pyomo=6
  - pulp=3
  - pip
  # Tests and checks
  - gtest=1.17
  - gmock=1.17
  - clang-tools=22.1
  - clangxx=22.1  # For fuzzing, and for the headers that clang-tidy needs.
  - compiler-rt=22.1
  - pytest=9
  - firefox
  - gtk3  # Firefox needs these three, even without a screen.
  - alsa-lib
  - fonts-conda-forge
  - geckodriver
  - selenium=4
  - ruff=0.16
  - mypy=1.20
