#!/bin/sh
# Builds the candidate as a library and runs check.rs against it.
set -eu
result=$BLINDRUN_RESULT
unset BLINDRUN_RESULT
out=$(mktemp -d "$PWD/oracle.XXXXXX")
export TMPDIR="$out"
rustc --edition 2021 --cap-lints allow --crate-type rlib --crate-name radio --out-dir "$out" src/lib.rs
rustc --edition 2021 --extern radio="$out/libradio.rlib" -o "$out/check" "$(dirname "$0")/check.rs"
(cd "$out" && ./check)
cp "$out/verdict.json" "$result"
