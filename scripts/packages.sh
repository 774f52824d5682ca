# shellcheck shell=bash
# Sourced by the other scripts.

# install_missing PACKAGE...: names the Debian packages that are missing, then installs them.
install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here; assuming the equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if ! dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing missing packages: ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root, and there is no sudo. See docs/installing.md." >&2
      return 1
    fi
    as_root=(sudo)
  fi
  # One unreachable source fails the update, although the others may have all that we need.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# install_packages PURPOSE...: each is build, test, aarch64, sanitize or lint.
install_packages() {
  local purpose packages=()
  for purpose in "$@"; do
    case $purpose in
    build)
      packages+=(build-essential cmake ninja-build ccache pkg-config python3
        clang-19 libclang-19-dev libclang-cpp19-dev llvm-19-dev libomp-19-dev clang-tools-19
        antlr4 libantlr4-runtime-dev libisl-dev
        libopenmpi-dev openmpi-bin libopenblas-dev libfmt-dev nlohmann-json3-dev libgtest-dev
        libpnetcdf-dev)
      ;;
    test)
      packages+=(file python3-matplotlib netcdf-bin python3-netcdf4 python3-xarray
        meson lld gcc-aarch64-linux-gnu libc6-dev-arm64-cross libclang-rt-19-dev
        python3-mpi4py python3-pip python3-setuptools python3-wheel)
      [[ -z ${PENUMBRA_THOROUGH:-} ]] || packages+=(mpich libmpich-dev)
      ;;
    aarch64) packages+=(g++-aarch64-linux-gnu qemu-user mmdebstrap) ;;
    sanitize) packages+=(libclang-rt-19-dev) ;;
    lint) packages+=(git clang-format-19 clang-tidy-19 shellcheck python3-venv) ;;
    esac
  done
  install_missing "${packages[@]}"
}
