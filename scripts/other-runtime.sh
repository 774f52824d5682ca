# shellcheck shell=bash
# Sourced by the scripts that run tests/programs on a runtime for another MPI or processor.
source scripts/packages.sh

# build_other_runtime FOLDER CMAKE-OPTION...: the programs are compiled by the xmpcc of build/.
build_other_runtime() {
  scripts/build xmpcc
  cmake -B "$1" --log-level=WARNING -G Ninja -DPENUMBRA_COMPILER=OFF -DPENUMBRA_WERROR=ON \
    -DPENUMBRA_XMPCC="$PWD/build/bin/xmpcc" -DCMAKE_CXX_COMPILER=clang++-19 \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache "${@:2}"
  cmake --build "$1" --parallel "$(nproc)"
}

# test_other_runtime FOLDER CTEST-OPTION...
test_other_runtime() {
  PENUMBRA_RUNTIME=$PWD/$1 \
    ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
}
