# Compares a pull request's reviewer with its base's. Copy this to .github/workflows/reviewer.yml, and put the
# repository and commit of your copy of blindrun in place of OWNER/blindrun@COMMIT.
name: reviewer
on:
  pull_request:
  # A push only builds blindrun, into a cache that every pull request can read.
  push:
    branches: [main]
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: reviewer-${{ github.ref }}
  cancel-in-progress: true
jobs:
  compare:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/blindrun@COMMIT
        with:
          paths: reviewer
          experiment: blindrun.yaml
          margin: "0.1"
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
