#!/usr/bin/env bash
# Every formatter check, linter and type checker. Cases in corpus/ are data, and are left out.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo fmt --check
cargo clippy --all-targets --all-features -- -D warnings

scripts/python-tool.sh ruff format --check
scripts/python-tool.sh ruff check
scripts/python-tool.sh mypy --strict --cache-dir .tools/mypy-cache scripts reviewer
git ls-files -z .ci/run 'scripts/*.sh' 'action/*.sh' 'recordings/*.sh' | xargs -0 shellcheck -x
scripts/lint-action.sh
shellcheck --shell sh src/sandbox/probe.sh

[ -d node_modules ] || npm ci --no-audit --no-fund
npm run --silent lint
