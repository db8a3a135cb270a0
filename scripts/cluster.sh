#!/usr/bin/env bash
# Starts a Temporal development server and two workers on loopback, until it is interrupted.
# Usage: cluster.sh [PORT [WORKER FLAGS...]]. BLINDRUN names a binary to use instead of building one.
set -euo pipefail
cd "$(dirname "$0")/.."
port=${1:-7233}
shift || true

temporal=$(PATH=$(scripts/conda-tools.sh temporal) && command -v temporal)
if [ -z "${BLINDRUN:-}" ]; then
  cargo build --release --features temporal
  BLINDRUN=${CARGO_TARGET_DIR:-$PWD/target}/release/blindrun
fi
state=$PWD/.tools/cluster-state
mkdir -p "$state"
listens() { (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; }
if listens; then
  echo "port $port is in use; choose another, as in \`just cluster 7234\`" >&2
  exit 2
fi

started=()
stop() {
  kill "${started[@]}" 2>/dev/null || true
  wait
}
trap stop EXIT
trap 'exit 130' INT TERM

env -i HOME="$state" TEMPORAL_VERSION_CHECK_DISABLED=1 "$temporal" server start-dev --headless --ip 127.0.0.1 --port "$port" \
  --db-filename "$state/temporal.db" --sqlite-pragma synchronous=OFF \
  --dynamic-config-value frontend.enableServerVersionCheck=false >"$state/temporal.log" 2>&1 &
started+=($!)
until listens && env -i HOME="$state" "$temporal" workflow count --address "127.0.0.1:$port" >/dev/null 2>&1; do
  kill -0 "${started[0]}" 2>/dev/null || { cat "$state/temporal.log" >&2; exit 1; }
  sleep 0.2
done

flags=(--temporal "127.0.0.1:$port" --blobs "$state/blobs")
for _ in 1 2; do
  "$BLINDRUN" worker "${flags[@]}" "$@" &
  started+=($!)
done
echo "In another terminal:$(printf ' %q' "$BLINDRUN" run "${flags[@]}" --jobs 8)"
wait "${started[@]:1}"
