# Is a panel worth its cost over one pass of the same model? Name your model and its prices below, then:
#   blindrun freeze examples/panel.yaml && git add examples && git commit -m "Preregister the panel trial"
#   blindrun run examples/panel.yaml
format: 1
corpus: ../corpus
modes: [paired]
repeats: 5
budget_usd: 0
prices:
  SmolLM2-135M-Instruct: {input: 0, output: 0}

agents:
  model: {kind: openai-chat, model: SmolLM2-135M-Instruct, base_url: "http://127.0.0.1:8080/v1"}
  panel:
    kind: panel
    explorers: [{agent: model, strategy: contracts}, {agent: model, strategy: dataflow}]
    validator: model

arms:
  single: {reviewer: model}
  panel: {reviewer: panel}

escalation:
  baseline: single
  proposal: panel
  # If one pass meets these, no failure remains for a panel to cure.
  gates:
    - {metric: recall, per: case, min: 0.8}
    - {metric: finding_stability, min: 0.8}
  metric: recall
  gain: 0.1
  cost_ratio: 4
