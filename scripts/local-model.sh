#!/usr/bin/env bash
# Serves SmolLM2-135M-Instruct on loopback with llama.cpp, fetching both into .tools/ on first use.
# The model reviews badly. It is here to try the plumbing on a real model, with no key and no cost.
set -euo pipefail
cd "$(dirname "$0")/.."
port=${1:-8080}
tools=.tools/local-model
model=$tools/SmolLM2-135M-Instruct.gguf
mkdir -p "$tools"

server=$(command -v llama-server || echo "$tools/llama/bin/llama-server")
if [ ! -x "$server" ]; then
  if ! command -v micromamba >/dev/null; then
    echo "install llama.cpp so that llama-server is on PATH, or install micromamba" >&2
    exit 2
  fi
  micromamba create -y -q -p "$PWD/$tools/llama" -c conda-forge 'llama.cpp=*=cpu*'
fi

if [ ! -f "$model" ]; then
  python3 -m venv "$tools/venv"
  "$tools/venv/bin/pip" install -q --constraint scripts/requirements.txt gguf numpy huggingface_hub
  "$tools/venv/bin/python" scripts/smollm_to_gguf.py "$model.part"
  mv "$model.part" "$model"
fi

exec "$server" -m "$model" --alias SmolLM2-135M-Instruct --host 127.0.0.1 --port "$port" \
  -c 8192 -np 1 -t "${THREADS:-2}" --jinja
