#!/usr/bin/env bash
# Drives pinned copies of Claude Code, Codex and ruff. The tests run with a cleared environment, in a network namespace
# that has only loopback, so neither CLI can reach its hosted service. Arguments choose tests by name.
set -euo pipefail
cd "$(dirname "$0")/.."

npm_packages=(@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3)
python_packages=(ruff==0.17.8)
tools=$PWD/.tools/runtimes

for program in bwrap cargo git ip npm python3 unshare; do
  command -v "$program" >/dev/null || { echo "test-runtimes needs \`$program\` on PATH" >&2; exit 1; }
done

pins="${npm_packages[*]} ${python_packages[*]} $tools"
if [[ ! -f $tools/pins || $(<"$tools/pins") != "$pins" ]]; then
  rm -rf "$tools"
  mkdir -p "$tools"
  npm install --prefix "$tools" --no-save --no-audit --no-fund --loglevel error "${npm_packages[@]}"
  python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install --quiet --disable-pip-version-check "${python_packages[@]}"
  echo "$pins" >"$tools/pins"
fi

# Cargo may need the network, so the tests are built first and started without it.
tests=$(cargo test --test cli --no-run --message-format json-render-diagnostics | python3 -c '
import json, sys
artifacts = (json.loads(line) for line in sys.stdin)
print(*(a["executable"] for a in artifacts if a.get("executable") and a["target"]["name"] == "cli"))')

filters=("$@")
(($#)) || filters=(runtimes:: linter::)
offline=(unshare --net)
((EUID == 0)) || offline+=(--map-root-user)
# shellcheck disable=SC2016
exec "${offline[@]}" env -i PATH="$PATH" HOME="$HOME" CI=true BLINDRUN_TEST_TOOLS="$tools" \
  sh -c 'ip link set lo up && exec "$@"' sh "$tests" --ignored "${filters[@]}"
