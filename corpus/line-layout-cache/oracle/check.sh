#!/bin/sh
# Builds the candidate as a library and runs check.rs against it.
set -eu
result=$BLINDRUN_RESULT
unset BLINDRUN_RESULT
export TMPDIR="$PWD"

rustc --edition 2021 --crate-type rlib --crate-name logview src/lib.rs -o liblogview.rlib
rustc --edition 2021 --extern logview=liblogview.rlib "${0%/*}/check.rs" -o oracle-check
results=$(./oracle-check)
[ -n "$results" ]
printf '%s\n' "$results" >"$result"
