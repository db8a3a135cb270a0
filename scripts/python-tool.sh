#!/usr/bin/env bash
# Runs a pinned Python development tool, such as ruff or mypy, installing it into .tools/ on first use.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=.tools/python
if ! cmp -s scripts/requirements.txt "$venv/requirements.txt"; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install -q -r scripts/requirements.txt
  cp scripts/requirements.txt "$venv/"
fi
exec "$venv/bin/$1" "${@:2}"
