# A tiny real model on one case. Start it with `just local-model`, then:
#   blindrun run examples/local-model.yaml --jobs 1 --yes
format: 1
corpus: ../corpus
cases: [session-identity]
modes: [paired, sequential]
repeats: 3
budget_usd: 0
prices:
  SmolLM2-135M-Instruct: {input: 0, output: 0}

agents:
  reviewer: &small
    kind: openai-chat
    model: SmolLM2-135M-Instruct
    base_url: http://127.0.0.1:8080/v1
    # Without tight bounds a model this small never finishes its JSON.
    max_findings: 2
    max_text: 160
    max_tokens: 1500
  validator: *small

arms:
  smollm: {reviewer: reviewer, validator: validator}

gates:
  - {metric: recall, min: 0.6}
  - {metric: pair_pass_rate, min: 0.6}
  - {metric: sequence_pass_rate, min: 0.6}
