#!/usr/bin/env bash
# Keeps one comment on the pull request up to date. A pull request that never changed the reviewer gets none.
# shellcheck source=action/common.sh
. "$(dirname "$0")/common.sh"

marker="<!-- blindrun $name -->"
issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
api() {
  curl --silent --show-error --fail --header @<(printf 'Authorization: Bearer %s' "$TOKEN") \
    --header 'Accept: application/vnd.github+json' "$@"
}
# The result stands in the job's summary and its status, so a token that cannot comment does not fail the job.
give_up() {
  echo "::warning::The comment could not be written. Give the job 'permissions: pull-requests: write'."
  exit
}

# An installation's token cannot ask who it is. Its comments are a bot's, and nobody else's comment is ever edited.
login=$(api "$GITHUB_API_URL/user" 2>/dev/null | jq -r .login) || login=
for ((page = 1; ; page++)); do
  comments=$(api "$issues/$PULL_REQUEST/comments?per_page=100&page=$page") || give_up
  id=$(jq --arg marker "$marker" --arg login "$login" '
    map(select((.body // "" | startswith($marker)) and (if $login == "" then .user.type == "Bot" else .user.login == $login end)))
    | .[0].id // empty' <<<"$comments")
  if [ -n "$id" ] || [ "$(jq length <<<"$comments")" -lt 100 ]; then break; fi
done
[ -n "$id" ] || [ "$CHANGED" = true ] || exit 0

[ -s "$work/summary.md" ] || echo '**blindrun: error.** The comparison did not start. The log of the job says why.' >"$work/summary.md"
# GitHub refuses a comment of more than 65,536 characters.
jq --raw-input --slurp --arg marker "$marker" \
  '{body: ($marker + "\n" + if length > 65000 then .[:65000] + "\n\nThe summary of the job has the rest." else . end)}' \
  "$work/summary.md" >"$work/comment.json"
if [ -n "$id" ]; then target=(--request PATCH "$issues/comments/$id"); else target=("$issues/$PULL_REQUEST/comments"); fi
api --json "@$work/comment.json" "${target[@]}" >/dev/null || give_up
