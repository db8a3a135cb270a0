#!/bin/sh
# Builds the candidate as a library and runs check.rs against it.
set -eu
result=$BLINDRUN_RESULT
unset BLINDRUN_RESULT
export TMPDIR="$PWD"

rustc --edition 2021 --crate-type rlib --crate-name radio src/lib.rs -o libradio.rlib
rustc --edition 2021 --extern radio=libradio.rlib "${0%/*}/check.rs" -o oracle-check
results=$(./oracle-check)
[ -n "$results" ]
printf '%s\n' "$results" >"$result"
