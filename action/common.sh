# shellcheck shell=bash
# What the steps share. One job may use the action for several experiments, so each has a name, a folder and a comment.
set -euo pipefail

name=$(printf %s "$EXPERIMENT" | sha256sum | cut -c1-12)
work=$RUNNER_TEMP/blindrun/$name
mkdir -p "$work"

output() { printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"; }

fail() {
  printf '::error::%s\n' "$1"
  exit 2
}
