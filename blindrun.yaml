# Three reviewers on the starter corpus. It needs no model, key or sandbox.
format: 1
corpus: corpus
grader: graders/default.yaml
modes: [single, paired]
repeats: 2

agents:
  # A model's recorded reviews under two prompts; see recordings/README.md. They step aside once you add a case.
  thorough: {kind: recorded, file: recordings/thorough.jsonl, optional: true}
  narrow: {kind: recorded, file: recordings/narrow.jsonl, optional: true}
  # The built-in reviewer, which is run live.
  rules: {kind: builtin, name: rules}
  # Controls, which do no reviewing. A sound corpus and grader give them no credit.
  clean: {kind: builtin, name: clean}
  echo: {kind: builtin, name: echo}
  block: {kind: builtin, name: block}
  # To try your own reviewer, put it in reviewer/ and give it an arm below.
  mine: {kind: command, dir: reviewer, command: [python3, "{dir}/review.py"]}

arms:
  rules: {reviewer: rules}
  narrow: {reviewer: narrow}
  thorough: {reviewer: thorough}
  clean: {reviewer: clean}
  echo: {reviewer: echo}
  block: {reviewer: block}
  # mine: {reviewer: mine}

gates:
  - {metric: recall, arm: clean, max: 0}
  - {metric: recall, arm: echo, max: 0}
  - {metric: recall, arm: block, max: 0}
