#!/usr/bin/env bash
# Checks the GitHub Action and its example workflow. actionlint reads an action only where a workflow uses it.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$(scripts/conda-tools.sh actionlint)

repository=$(mktemp -d)
trap 'rm -rf "$repository"' EXIT
mkdir -p "$repository/.github/workflows" "$repository/.git" "$repository/blindrun"
cp action.yml "$repository/blindrun"
sed 's#uses: OWNER/blindrun@COMMIT#uses: ./blindrun#' examples/github-actions.yml >"$repository/.github/workflows/example.yml"
# It does not look into an action's steps, so they are also given to it as those of a workflow with the same inputs.
{
  printf 'on:\n  workflow_call:\n    inputs:\n'
  sed -n '/^inputs:/,/^outputs:/s/^  \([a-z-]*\):$/      \1: {type: string}/p' action.yml
  printf 'jobs:\n  action:\n    runs-on: ubuntu-24.04\n'
  sed -n '/^  steps:/,$s/^/  /p' action.yml
} >"$repository/.github/workflows/steps.yml"
(cd "$repository" && actionlint)
