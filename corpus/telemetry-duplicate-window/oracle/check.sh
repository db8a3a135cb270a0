#!/bin/sh
# Builds the candidate as a library and runs check.rs against it.
set -eu
result=$BLINDRUN_RESULT
unset BLINDRUN_RESULT
out=$(mktemp -d "$PWD/oracle.XXXXXX")
export TMPDIR="$out"
# Without /proc, rustc can find neither its own libraries nor its bundled linker.
linker=
if [ "$(uname)" = Linux ] && [ ! -e /proc/self/exe ]; then
  LD_LIBRARY_PATH=$(dirname "$(readlink -f "$(command -v rustc)")")/../lib
  export LD_LIBRARY_PATH
  linker=-Clink-arg=-fuse-ld=bfd
fi
rustc --edition 2021 --cap-lints allow --crate-type rlib --crate-name radio --out-dir "$out" src/lib.rs
rustc --edition 2021 $linker --extern radio="$out/libradio.rlib" -o "$out/check" "$(dirname "$0")/check.rs"
(cd "$out" && ./check)
cp "$out/verdict.json" "$result"
