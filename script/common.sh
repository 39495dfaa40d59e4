# shellcheck shell=bash disable=SC2034
# What the scripts share. Nothing here reads standard input or writes to standard output, which are the driver's.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Debian's and Ubuntu's names. PACKAGE:PROGRAM is not needed if the program came some other way.
driver_packages=(g++:g++ cmake:cmake ninja-build:ninja libboost-context-dev libfmt-dev nlohmann-json3-dev)
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev python3:python3)
debian_hip_packages=(libamdhip64-dev librocprim-dev clang-22 clang-tools-22 lld-22)

say() { echo "pleat: $*" >&2; }

is_installed() {
  [[ $1 == *:* ]] && command -v "${1#*:}" >/dev/null && return
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "${1%:*}" 2>/dev/null) == installed ]]
}

install_missing() {
  local package missing=() as_root=()
  # Elsewhere, CMake says what it cannot find.
  command -v apt-get >/dev/null || return 0
  for package in "$@"; do
    is_installed "$package" || missing+=("${package%:*}")
  done
  ((${#missing[@]} > 0)) || return 0

  say "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq </dev/null >&2 || say "Some package lists could not be updated."
  if ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2; then
    say "They could not be installed. As root, run: apt-get install ${missing[*]}"
    return 1
  fi
}

# Prints the path of an nvcc that is new enough, if there is one.
find_nvcc() {
  local nvcc version
  for nvcc in "${CUDACXX:-}" "$(command -v nvcc)" /usr/local/cuda/bin/nvcc; do
    [[ -x $nvcc ]] || continue
    version=$("$nvcc" --version | sed -n 's/.*release \([0-9.]*\).*/\1/p')
    if printf '12.5\n%s\n' "$version" | sort --check=quiet --version-sort; then
      echo "$nvcc"
      return
    fi
    say "Passing over $nvcc: it has CUDA $version, and Pleat needs 12.5."
  done
}

# Sets gpu_options. PLEAT_GPU=cuda|hip|none overrides the choice.
choose_gpu() {
  local nvcc rocm_clang=${ROCM_PATH:-/opt/rocm}/llvm/bin/clang++ gpu=none
  nvcc=$(find_nvcc)
  [[ -x $rocm_clang ]] && gpu=hip
  [[ -n $nvcc ]] && gpu=cuda
  # An AMD GPU settles it, and makes Debian's HIP worth its longer build.
  [[ -e /dev/kfd && ! -e /dev/nvidiactl ]] && { [[ -x $rocm_clang ]] || is_installed libamdhip64-dev; } && gpu=hip
  gpu=${PLEAT_GPU:-$gpu}

  gpu_options=("-DPLEAT_GPU=$gpu")
  if [[ $gpu == cuda && -n $nvcc ]]; then
    gpu_options+=("-DCMAKE_CUDA_COMPILER=$nvcc")
  elif [[ $gpu == hip && -x $rocm_clang ]]; then
    gpu_options+=("-DCMAKE_HIP_COMPILER=$rocm_clang")
  elif [[ $gpu == hip ]]; then
    install_missing "${debian_hip_packages[@]}"
    gpu_options+=(--toolchain "$root/cmake/debian_hip/toolchain.cmake")
  fi
}

is_configured() { [[ -f $root/build/build.ninja ]]; }

# Prints a variable of build/'s CMake cache.
cached() { ! is_configured || sed -n "s/^$1:[A-Z]*=//p" "$root/build/CMakeCache.txt"; }

# WSL has neither device file.
has_gpu() { [[ -e /dev/nvidiactl || -e /dev/kfd ]] || nvidia-smi --list-gpus </dev/null &>/dev/null; }

# script/run puts the choice off while there is no GPU, and leaves this file to say so.
gpu_put_off=$root/build/.gpu-put-off
is_gpu_chosen() { is_configured && [[ ! -e $gpu_put_off ]]; }

run_cmake() { cmake -S "$root" --preset default --log-level=WARNING "$@" </dev/null >&2; }

# Configures build/ with further options. Once chosen, its GPU back end stays unless PLEAT_GPU is set.
configure() {
  local gpu_options=()
  if ! is_gpu_chosen || [[ -n ${PLEAT_GPU:-} ]]; then choose_gpu; fi
  # CMake reads a toolchain file only into an empty cache.
  if [[ ${gpu_options[*]} == *--toolchain* && -z $(cached CMAKE_TOOLCHAIN_FILE) ]]; then gpu_options+=(--fresh); fi
  run_cmake "${gpu_options[@]}" "$@"
  rm -f "$gpu_put_off"
}

# Holds build/ until the calling shell ends, so that scripts started together take turns.
lock_build() {
  mkdir -p "$root/build"
  exec 9>"$root/build/.lock"
  flock 9
}

# Silent when there is nothing to do.
build() {
  # Checking CMake's globs always counts as work, so that comes first, and the dry run reads a file that has no such rule.
  local output
  output=$(ninja -C "$root/build" build.ninja </dev/null) || { echo "$output" >&2 && return 1; }
  if [[ $(ninja -C "$root/build" -n -f /dev/stdin "$@" <<<'include build.ninja') != *"no work to do"* ]]; then
    ninja -C "$root/build" -j "$jobs" "$@" </dev/null >&2
  fi
}
