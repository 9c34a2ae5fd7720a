# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts: the packages Blascope needs, and how to install them and build.
# It prints only to standard error, so that standard output carries only the program's output.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Debian and Ubuntu both have each of these. Never list a GPU driver, or a package that depends on one.
engine_packages=(
  binutils clang-22 libc6-dev ninja-build
  libcli11-dev libfmt-dev libmatio-dev libopenblas0-pthread libtbb-dev libtomlplusplus-dev libxxhash-dev
  libzip-dev nlohmann-json3-dev
)
window_packages=(fonts-dejavu-core libgl-dev libqcustomplot-dev qt6-base-dev qt6-qpa-plugins qt6-wayland)
test_packages=(
  git libblas-test libgmock-dev libgtest-dev openssh-client openssh-server patch python3 python3-dev python3-venv
)
lint_packages=(ccache clang-format-22 clang-tidy-22 git mypy python3 python3-venv shellcheck)
fuzz_packages=(libclang-rt-22-dev llvm-22)

# Few distributions package GCC 16 and CMake 4.4, so the user installs them. CMake checks the versions.
require_toolchain() {
  local tool
  for tool in "${CXX:-c++}" cmake; do
    command -v "${tool%% *}" >/dev/null && continue
    echo "Blascope needs GCC 16 and CMake 4.4, and there is no $tool on the PATH. See docs/install.md." >&2
    exit 1
  done
}

install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. If the build fails, install its equivalents of: $*" >&2
    return
  fi
  local package missing_packages=() sudo_prefix=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i* ]] || missing_packages+=("$package")
  done
  ((${#missing_packages[@]} > 0)) || return 0
  echo "Installing missing packages: ${missing_packages[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo here. As root, run: apt-get install ${missing_packages[*]}" >&2
      return 1
    fi
    sudo_prefix=(sudo)
  fi
  # One unreachable apt repository must not block installing from the others.
  "${sudo_prefix[@]}" apt-get update -qq </dev/null >&2 || true
  "${sudo_prefix[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends --no-remove "${missing_packages[@]}" </dev/null >&2
}

# build PRESET [TARGET...]
# It configures every time, so that a CUDA Toolkit installed since the last build is found.
build() (
  cd "$root" || exit
  require_toolchain
  local log
  if ! log=$(CMAKE_GENERATOR=Ninja cmake --preset "$1" 2>&1); then
    printf '%s\n' "$log" "Could not configure the build. docs/install.md lists what it needs: GCC 16 and CMake 4.4 first." >&2
    exit 1
  fi
  cmake --build --preset "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
    ${2:+--target "${@:2}"} </dev/null >&2
)
