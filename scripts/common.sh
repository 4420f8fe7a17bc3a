# shellcheck shell=bash
# Shared by the scripts in this folder and by .ci/run.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${CARDIS_TOOLS:-$root/.tools}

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
  local flavour=$1
  local options=(-G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=16)
  local sanitized=(-DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=Sanitized
    "-DCMAKE_CXX_FLAGS=-O1 -gline-tables-only")
  case $flavour in
    release) options+=(-DCMAKE_BUILD_TYPE=Release) ;;
    asan) options+=("${sanitized[@]}" "-DCARDIS_SANITIZE=address,undefined,fuzzer-no-link") ;;
    tsan) options+=("${sanitized[@]}" -DCARDIS_SANITIZE=thread) ;;
    lint) options+=(-DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=Debug) ;;
    *) die "unknown build '$flavour': choose release, asan or tsan" ;;
  esac
  if [[ ${CI:-} == true ]]; then options+=(-DCARDIS_WERROR=ON); fi
  cmake -S "$root" -B "$(build_folder "$flavour")" --log-level=WARNING "${options[@]}" "${@:2}" >/dev/null
}

# build FLAVOUR [targets...]
build() {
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
