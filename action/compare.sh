#!/usr/bin/env bash
# Runs the reviewer as it is and as it was at the first parent. Only redacted results reach the log and the summary.
# shellcheck source=action/common.sh
. "$(dirname "$0")/common.sh"

refuse() {
  printf '**blindrun: error.** %s\n' "$1" | tee "$work/summary.md" >>"$GITHUB_STEP_SUMMARY"
  output result error
  fail "$1"
}

# --against gives both versions today's settings, so a change to those would pass without having been compared.
settings() { git show "$1:./$EXPERIMENT" | tr -d '\r' | awk '/^[^ #]/ { on = /^(agents|arms):/ } on && !/^ *(#|$)/'; }
if [ "$(settings 'HEAD^1')" != "$(settings HEAD)" ]; then
  refuse 'This change edits agents or arms in the experiment, and only edits to their files can be compared. Compare settings with a matrix.'
fi

run=(blindrun run --against 'HEAD^1' --out "$work/run" --yes --json)
# --reuse refuses a baseline that no longer fits, as after a change of model. A dry run shows that at no cost.
if [ -d "$work/baseline" ] && "${run[@]}" --reuse "$work/baseline" --dry-run -- "$EXPERIMENT" &>/dev/null; then
  run+=(--reuse "$work/baseline")
fi
code=0
"${run[@]}" -- "$EXPERIMENT" >"$work/report.json" || code=$?
codes=("$code")

: >"$work/details.md"
if [ -s "$work/report.json" ]; then
  jq -e 'any(.comparisons[].dimensions[]; .dimension == "agent" and .standing != "same")' "$work/report.json" >/dev/null ||
    refuse "Both versions of the reviewer are the same. The files that changed are outside its 'dir' or its 'only'."
  while read -r arm; do
    code=0
    blindrun compare "$work/run:$arm@before" "$work/run:$arm" --format md --redact ${MARGIN:+--margin "$MARGIN"} \
      >>"$work/details.md" || code=$?
    codes+=("$code")
    echo >>"$work/details.md"
  done < <(jq -r '.arms | keys[] | select(endswith("@before")) | rtrimstr("@before")' "$work/report.json")
  if [ "$(jq '.gates | length' "$work/report.json")" -gt 0 ]; then
    printf '<details><summary>Gates</summary>\n\n%s\n\n</details>\n' "$(blindrun report "$work/run" --format md --redact)" >>"$work/details.md"
  fi
fi

has() { [[ " ${codes[*]} " =~ \ ($1)\  ]]; }
if has '2|4|[0-9]{2,}'; then
  result=error code=2 headline='The comparison did not finish. The log of the job says why.'
elif has 1; then
  result=failed code=1 headline='The reviewer got worse, or failed a gate.'
elif has 3; then
  result=inconclusive code=3 headline='The run could not rule out a loss beyond the margin, or could not decide a gate.'
else
  result=passed code=0 headline="No loss was shown${MARGIN:+, and one of more than $MARGIN is ruled out}."
fi
printf '**blindrun: %s.** %s\n\n' "$result" "$headline" | cat - "$work/details.md" | tee "$work/summary.md" >>"$GITHUB_STEP_SUMMARY"
echo "$headline"
output result "$result"

# Failed attempts are reused like any other, so only a complete run becomes the baseline.
if [ "$result" != error ]; then
  rm -rf "$work/baseline"
  mv "$work/run" "$work/baseline"
  output complete true
fi
exit "$code"
