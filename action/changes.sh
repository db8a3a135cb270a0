#!/usr/bin/env bash
# Says whether the checked-out commit changes the reviewer, and gives the keys of the caches.
# shellcheck source=action/common.sh
. "$(dirname "$0")/common.sh"

[ "${GITHUB_EVENT_NAME:-}" != pull_request_target ] ||
  fail "pull_request_target would run a fork's reviewer with your secrets. Use the pull_request event."

digest() { sha256sum | cut -c1-16; }
sources=(Cargo.toml Cargo.lock build.rs src graders)
build=$(cd "$GITHUB_ACTION_PATH" && find "${sources[@]}" -type f -print0 | sort -z | xargs -0 sha256sum | digest)
output binary-key "blindrun-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$build"
# A pull request can read its base branch's caches, but not those of another pull request.
if [ "${GITHUB_EVENT_NAME:-}" = push ]; then
  output install true
  exit
fi

# A pull request is checked out as its merge, whose first parent is the base branch as it is now. base.sha can be older.
git rev-parse --quiet --verify 'HEAD^1' >/dev/null || fail "The checkout has no parent commit. Give actions/checkout 'fetch-depth: 0'."

paths=()
while read -r path; do
  [ -z "$path" ] || paths+=("$path")
done <<<"${REVIEWER_PATHS//$'\r'/}"
[ ${#paths[@]} -gt 0 ] || fail "The input 'paths' is empty. Name the reviewer's files, one on each line."
# A misspelt path would otherwise pass every pull request unchecked.
git ls-files --error-unmatch --with-tree='HEAD^1' -- "${paths[@]}" >/dev/null || fail "The input 'paths' names a file that git does not have."

if git diff --quiet 'HEAD^1' HEAD -- "${paths[@]}"; then
  echo 'This change leaves the reviewer as it was, so nothing was run.' | tee "$work/summary.md"
  output changed false
  output result unchanged
  exit
fi

base=$(git diff-tree -r "$(git hash-object -t tree /dev/null)" 'HEAD^1' -- "${paths[@]}" | digest)
output changed true
output install true
output name "$name"
output baseline-key "blindrun-baseline-$name-$base"
