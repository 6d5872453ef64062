#!/usr/bin/env bash
# Downloads one release of gates, verifies it, and adds it to the PATH of the later steps.
set -euo pipefail

fail() {
  echo "::error::$1"
  exit 1
}

case "$RUNNER_OS-$RUNNER_ARCH" in
  Linux-X64) target=x86_64-unknown-linux-gnu ;;
  Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
  macOS-ARM64) target=aarch64-apple-darwin ;;
  Windows-X64) target=x86_64-pc-windows-msvc ;;
  *) fail "gates has no release for $RUNNER_OS on $RUNNER_ARCH; use cargo install" ;;
esac
version=${VERSION#v}
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+[-.0-9A-Za-z]*$ ]] || fail "version must name one release, such as 0.1.0"
name=gates-v$version-$target
release=${RELEASES:-$OWN_RELEASES}/v$version

cd "$RUNNER_TEMP"
download() {
  curl --fail --silent --show-error --location --retry 3 --output "$1" "$release/$1" ||
    fail "cannot download $release/$1"
}
download "$name.tar.gz"
wanted=${SHA256:-}
if [ -z "$wanted" ]; then
  download SHA256SUMS
  wanted=$(awk -v file="$name.tar.gz" '$2 == file { print $1 }' SHA256SUMS)
fi
found=$({ sha256sum 2>/dev/null || shasum -a 256; } <"$name.tar.gz")
[ "${found%% *}" = "$wanted" ] || fail "$name.tar.gz has the checksum ${found%% *}, not ${wanted:-one in SHA256SUMS}"

tar -xzf "$name.tar.gz"
"./$name/gates" --version
echo "$RUNNER_TEMP/$name" >>"$GITHUB_PATH"
