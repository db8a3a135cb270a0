#!/usr/bin/env bash
# Builds blindrun from the action's own checkout, unless the cache had it, and installs the sandbox.
set -euo pipefail

root=$RUNNER_TEMP/blindrun
if [ ! -x "$root/bin/blindrun" ]; then
  # Built from there, so that the checked-out project's own toolchain and cargo settings play no part.
  (cd "$GITHUB_ACTION_PATH" && cargo install --locked --path . --root "$root" --target-dir "$RUNNER_TEMP/blindrun-build")
fi
echo "$root/bin" >>"$GITHUB_PATH"

if ! command -v bwrap >/dev/null; then
  sudo apt-get update -qq
  sudo apt-get install -y -qq bubblewrap
fi
# Ubuntu 24.04 keeps user namespaces from programs that have no AppArmor profile.
if [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ] && [ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]; then
  sudo sysctl -q -w kernel.apparmor_restrict_unprivileged_userns=0
fi
