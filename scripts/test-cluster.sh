#!/usr/bin/env bash
# Tests distributed runs against a real Temporal server and a real S3 server. The tests run with a cleared environment,
# in a network namespace that has only loopback. Arguments choose tests by name.
set -euo pipefail
cd "$(dirname "$0")/.."

search=$(scripts/conda-tools.sh temporal weed)
tests=$(cargo test --features temporal --test cli --no-run --message-format json-render-diagnostics | python3 -c '
import json, sys
artifacts = (json.loads(line) for line in sys.stdin)
print(*(a["executable"] for a in artifacts if a.get("executable") and a["target"]["name"] == "cli"))')

filters=("$@")
(($#)) || filters=(distributed::)
offline=(unshare --net)
((EUID == 0)) || offline+=(--map-root-user)
# shellcheck disable=SC2016
exec "${offline[@]}" env -i PATH="$search" HOME="$HOME" CI=true RUST_TEST_THREADS=4 \
  sh -c 'ip link set lo up && exec "$@"' sh "$tests" "${filters[@]}"
