#!/usr/bin/env bash
# Installs pllf outside the checkout in one way, and runs its main job from there.
#   tests/packages/check.sh cmake|fetch|wheel|git|conda
# `make` calls this with .env/bin on the PATH. All but `cmake` take the committed tree.
set -euo pipefail
repo=$(cd "$(dirname "$0")/../.." && pwd)
env=$repo/.env
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

build_project() {  # SOURCE [OPTION...]
  cmake -S "$1" -B project -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_COMPILER="$env/bin/c++" \
    "${@:2}"
  cmake --build project
}

run_command() {  # PREFIX
  "$repo/build/bin/pllf-demo-data" .
  "$1/bin/pllf" tune train.csv --targets 'time_*' --problem choice --out model
  "$1/bin/pllf" decide model new.csv | grep -q '^time_'
}

# A plain virtual environment, and the system's compiler with the small libraries from .env.
use_pip() {
  "$env/bin/python" -m venv venv
  export PATH=$work/venv/bin:${PATH//"$env/bin:"/} CMAKE_PREFIX_PATH=$env
}

run_package() {
  python "$repo/tests/packages/main_job.py" "$@"
}

case $1 in
  cmake)
    cmake --install "$repo/build" --prefix prefix >/dev/null
    run_command prefix
    PYTHONPATH=$(echo prefix/lib/python*/site-packages) run_package pllf xgboost
    build_project "$repo/examples" -DCMAKE_PREFIX_PATH="$work/prefix;$env"
    ctest --test-dir project --output-on-failure --no-tests=error
    rm -r project
    build_project "$repo/tests/packages/user" -DCMAKE_PREFIX_PATH="$work/prefix;$env"
    project/job
    ;;
  fetch)
    build_project "$repo/tests/packages/user" -DCMAKE_PREFIX_PATH="$env" -DPLLF_URL="file://$repo" \
      -DPLLF_TAG="$(git -C "$repo" rev-parse HEAD)"
    project/job
    test "$(cd project/_deps/pllf-build/lib && echo *)" = "libpllf_core.so libpllf_xgboost.so"
    ;;
  wheel)
    use_pip
    git clone --quiet "$repo" source
    pip wheel --no-deps --wheel-dir "$repo/build/wheel" ./source
    wheel=$(ls -t "$repo"/build/wheel/*.whl | head -1)
    if python -m zipfile --list "$wheel" | grep -E 'lib(.?omp|torch|xgboost|arrow)'; then exit 1; fi
    pip install --quiet "$wheel"
    run_package pllf
    pip install --quiet xgboost torch
    run_package pllf xgboost torch
    run_package torch xgboost pllf
    run_package xgboost pllf torch
    ;;
  git)
    use_pip
    pip install --quiet "pllf[xgboost] @ git+file://$repo"
    run_package pllf xgboost
    ;;
  conda)
    "$CONDA" create --quiet --yes --prefix ./tools --channel conda-forge rattler-build
    git clone --quiet "$repo" source
    tools/bin/rattler-build build --recipe source/packaging/conda/recipe.yaml --output-dir packages \
      --channel conda-forge
    "$CONDA" create --quiet --yes --prefix ./prefix --channel "$work/packages" --channel conda-forge pllf
    run_command prefix
    PATH=$work/prefix/bin:$PATH run_package pllf xgboost
    mkdir -p "$repo/build/conda" && cp packages/linux-*/pllf-* "$repo/build/conda"
    ;;
  *)
    echo "usage: $0 cmake|fetch|wheel|git|conda" >&2
    exit 2
    ;;
esac
echo "pllf works when installed by $1"
