# Compares a pull request's reviewer with its base's. Copy this to .github/workflows/reviewer.yml, and set the
# repository variable BLINDRUN_GIT to the address of blindrun's git repository.
name: reviewer
on:
  pull_request:
    paths: ["reviewer/**"]
permissions:
  contents: read
jobs:
  compare:
    runs-on: ubuntu-24.04
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
      BLINDRUN_GIT: ${{ vars.BLINDRUN_GIT }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install blindrun and its sandbox
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          cargo install --locked --git "$BLINDRUN_GIT" blindrun
      - name: Run both versions, interleaved
        # Add the variable that your agent's `api_key_env` names, from a secret.
        run: blindrun run --against "$BASE" --out run --yes
      - name: Compare them, and fail if the arm `mine` got worse
        if: ${{ !cancelled() }}
        run: blindrun compare run:mine@before run:mine --format md --redact >> "$GITHUB_STEP_SUMMARY"
