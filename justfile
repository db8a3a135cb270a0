# List the recipes
default:
    @just --list

# Format the Rust and Python sources
format:
    cargo fmt
    scripts/python-tool.sh ruff format

# Run every linter and type checker
lint:
    scripts/lint.sh

# Run the tests
test:
    cargo test

# Run the shipped corpus with the built-in reviewers
demo:
    cargo run --release -- run

# Serve a tiny real model on loopback, for examples/local-model.yaml
local-model port="8080":
    scripts/local-model.sh {{port}}

# Cross-validate the matcher on labelled reviews
calibrate *file:
    scripts/calibrate.sh {{file}}

# Drive pinned copies of Claude Code and Codex against a mock provider
test-runtimes:
    scripts/test-runtimes.sh

# Start a Temporal development server and two workers on loopback. Further words are flags for the workers
cluster port="7233" *flags:
    scripts/cluster.sh {{port}} {{flags}}

# Test distributed runs against real Temporal and S3 servers
test-cluster:
    scripts/test-cluster.sh

# Install from a package and from git, and try each in an empty folder
test-install:
    scripts/test-install.sh

# Show by simulation how often the statistics err
simulate:
    cargo test --release --lib the_full_table -- --ignored --nocapture

# Kill runs at random moments and check that each resumes to the same grades; then fuzz the parsers
torture kills="200" mutants="20000":
    TORTURE_KILLS={{kills}} cargo test --test cli torture:: -- --nocapture
    FUZZ_CASES={{mutants}} cargo test --lib -- fuzz:: no_mutant

# Measure the speed targets. PROMPTFOO may name a promptfoo program to measure beside them
bench *rows:
    cargo build --release
    python3 scripts/bench.py target/release/blindrun {{rows}}
