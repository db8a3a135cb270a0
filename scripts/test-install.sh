#!/usr/bin/env bash
# Installs blindrun outside the checkout, from `cargo package`'s output and from a git URL, and tries each in an
# empty folder. Both are debug builds that reuse the checkout's compiled dependencies, which keeps this quick.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cargo package --quiet --locked --no-verify --allow-dirty --target-dir "$scratch/packaged"
mkdir "$scratch/source"
tar -xzf "$scratch"/packaged/package/blindrun-*.crate -C "$scratch/source" --strip-components 1
git clone --quiet --bare "$root" "$scratch/blindrun.git"
if [ -d target/debug ]; then
  mkdir "$scratch/target"
  tar -cf - -C target --exclude incremental --exclude 'blindrun*' --exclude 'libblindrun*' debug | tar -xf - -C "$scratch/target"
fi

try() {
  local name=$1
  shift
  (cd "$scratch" && CARGO_INCREMENTAL=0 cargo install --quiet --locked --debug --target-dir target --root "$name" "$@")
  # With its sources gone, the binary can only use what it carries.
  rm -rf "$scratch/source"
  mkdir "$scratch/$name/empty"
  (cd "$scratch/$name/empty" && ../bin/blindrun init && ../bin/blindrun run >report.txt && grep thorough report.txt && ../bin/blindrun run replay.yaml >/dev/null)
}

try from-package --path "$scratch/source"
try from-git --git "file://$scratch/blindrun.git" blindrun
