# shellcheck shell=bash
# Shared by the scripts in this folder.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$(realpath -m "${CARDIS_TOOLS:-$root/.tools}")
PATH=$tools/bin:$PATH # what install-dependencies fetched goes before an older system copy
cxx=${CXX:-g++}
clang_version=22

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the comment at the head of the running script if the first argument asks for help.
offer_help() {
  if [[ ${1:-} == -h || ${1:-} == --help ]]; then
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
    exit 0
  fi
}

# build_folder FLAVOUR: release, asan (with UBSan and libFuzzer), tsan, or lint (never built).
build_folder() {
  if [[ $1 == release ]]; then echo "$root/build"; else echo "$root/build-$1"; fi
}

# configure FLAVOUR [CMake options...]
configure() {
  local flavour=$1 folder compiler=clang++-$clang_version flags toolchain
  folder=$(build_folder "$flavour")
  # Left alone, Clang takes the distribution's C++ library, which may be too old.
  flags=--gcc-install-dir=$(realpath "$(dirname "$("$cxx" -print-libgcc-file-name)")")
  local options=(-G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=16
    -DCMAKE_UNITY_BUILD_RELOCATABLE=ON "-DCMAKE_CXX_COMPILER_LAUNCHER=$(command -v ccache || true)")
  local sanitized=(-DCMAKE_BUILD_TYPE=Sanitized -DCMAKE_LINKER_TYPE=LLD
    "-DCMAKE_CXX_FLAGS=$flags -O1 -gline-tables-only")
  case $flavour in
    release) compiler=$cxx options+=(-DCMAKE_BUILD_TYPE=Release) ;;
    asan) options+=("${sanitized[@]}" "-DCARDIS_SANITIZE=address,undefined,fuzzer-no-link") ;;
    tsan) options+=("${sanitized[@]}" -DCARDIS_SANITIZE=thread) ;;
    lint) options+=(-DCMAKE_BUILD_TYPE=Debug "-DCMAKE_CXX_FLAGS=$flags") ;;
    *) die "unknown build '$flavour': choose release, asan or tsan" ;;
  esac
  if [[ ${CI:-} == true ]]; then options+=(-DCARDIS_WERROR=ON); fi

  # CMake examines a compiler only once, and Ninja does not notice when one is upgraded in place.
  toolchain=$(command -v "$compiler" && "$compiler" --version && "$cxx" --version)
  if [[ ! -f $folder/toolchain || $(<"$folder/toolchain") != "$toolchain" ]]; then
    rm -f "$folder/.ninja_log" # without which Ninja builds everything again
    options+=(--fresh "-DCMAKE_CXX_COMPILER=$compiler")
  fi
  cmake -S "$root" -B "$folder" --log-level=WARNING "${options[@]}" "${@:2}" >/dev/null &&
    echo "$toolchain" >"$folder/toolchain"
}

# build FLAVOUR [targets...]
build() {
  # One clone may use what another compiled, and the compiler may be a script that never changes.
  CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=true CCACHE_COMPILERCHECK='%compiler% --version' \
    ninja -C "$(build_folder "$1")" -j "$(nproc)" "${@:2}"
}

# Installs what the programs need, and builds them without the tests.
build_programs() {
  "$root/scripts/install-dependencies" build
  configure release -DCARDIS_TESTS=OFF
  build release
}

# The Python with current clients if the peers are installed, and the distribution's otherwise.
run_python() {
  local python=$tools/redis/bin/python
  [[ -x $python ]] || python=/usr/bin/python3
  PYTHONPATH=$root/tests "$python" "$@"
}
