# shellcheck shell=bash
# What the Android scripts share. A tool that is missing is installed on first use, under $MELWRIGHT_CACHE.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${MELWRIGHT_CACHE:-$HOME/.cache/melwright-android}
mkdir -p "$cache"
host_library=libmelwright_jni.so
# shellcheck disable=SC2034 # The scripts that source this use it.
[[ $(uname) != Darwin ]] || host_library=libmelwright_jni.dylib

fail() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# debian_packages PACKAGE...
debian_packages() {
  dpkg -s "$@" &>/dev/null && return
  hash apt-get 2>/dev/null || fail "this step needs Debian's packages $*; docs/android.md has the way with Android's own tools"
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get -qq update >&2
  "${as_root[@]}" apt-get -qqy -o DPkg::Lock::Timeout=600 install --no-install-recommends "$@" >/dev/null
}

# conda_package NAME VERSION: prints the folder that holds it.
conda_package() {
  local prefix=$cache/$1-$2
  if [[ ! -f $prefix/installed ]]; then
    hash micromamba 2>/dev/null || fail "$1 $2 comes from conda-forge: install micromamba first"
    micromamba create -qy -p "$prefix" -c conda-forge --no-deps "$1=$2" >&2 || fail "could not install $1 $2"
    touch "$prefix/installed"
  fi
  echo "$prefix"
}

# The `rust` folder of the standard library's sources.
rust_sources() {
  local prefix
  prefix=$(conda_package rust-src "$(rustc -V | cut -d' ' -f2)") && echo "$prefix/lib/rustlib/src/rust"
}

# Cargo for a target whose standard library is built here.
cargo_with_std() {
  local sources
  sources=$(rust_sources)
  RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$sources/library cargo "$@"
}

# Has the builds that follow compile cold code for size. Cargo watches a wrapper's path, but not its text.
shrink_cold_code() {
  RUSTC_WORKSPACE_WRAPPER=$cache/cold-rustc-$(cksum <"$root/bindings/android/cold-rustc" | cut -d' ' -f1)
  [[ -f $RUSTC_WORKSPACE_WRAPPER ]] || cp "$root/bindings/android/cold-rustc" "$RUSTC_WORKSPACE_WRAPPER"
  export RUSTC_WORKSPACE_WRAPPER
}

# built_tool NAME PACKAGE...: prints the folder that bindings/android/NAME/build has filled, with these Debian packages.
built_tool() {
  local scripts=$root/bindings/android/$1 prefix
  prefix=$cache/$1-$(cat "$scripts"/* | cksum | cut -d' ' -f1)
  if [[ ! -f $prefix/installed ]]; then
    hash javac 2>/dev/null || debian_packages default-jdk-headless
    hash mvn 2>/dev/null || debian_packages maven
    debian_packages "${@:2}"
    rm -rf "$prefix"
    "$scripts/build" "$prefix" &>"$prefix.log" || fail "could not build $1:"$'\n'"$(tail -30 "$prefix.log")"
    touch "$prefix/installed"
  fi
  echo "$prefix"
}

# Android 10's runtime, as FOLDER/dalvikvm.
android_runtime() {
  built_tool art clang-14 gcc libexpat1-dev libicu-dev patch unzip xz-utils zip zlib1g-dev
}

# Enough of an Android SDK for the Android Gradle plugin.
stand_in_sdk() {
  built_tool sdk unzip zip
}

# Builds are short, so the VM is tuned to start quickly. Its daemon ends after ten idle minutes.
run_gradle() {
  local prefix
  hash javac 2>/dev/null || debian_packages default-jdk-headless
  prefix=$(conda_package gradle 9.3.1)
  "$prefix/bin/gradle" --console=plain --quiet --project-cache-dir "$root/target/gradle/cache" \
    -Dorg.gradle.daemon.idletimeout=600000 -Pkotlin.incremental=false \
    -Dorg.gradle.jvmargs='-Xmx2g -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m' \
    -Pkotlin.compiler.execution.strategy=in-process -Pkotlin.project.persistent.dir="$root/target/gradle/kotlin" "$@"
}

# rust_target ABI
rust_target() {
  case $1 in
    arm64-v8a) echo aarch64-linux-android ;;
    armeabi-v7a) echo armv7-linux-androideabi ;;
    x86_64) echo x86_64-linux-android ;;
    *) fail "unknown ABI $1: there are arm64-v8a, armeabi-v7a and x86_64" ;;
  esac
}
