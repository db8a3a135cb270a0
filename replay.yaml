# A paired and a sequential replay of one case: `blindrun run replay.yaml`.
# Snapshot a has a defect, b is a repair that fails, and c is one that works. The pair is a and c.
# The agents give a model's recorded answers, so no key is needed. They are programs, and run in the sandbox.
format: 1
cases: [session-identity]
modes: [paired, sequential]

agents:
  reviewer: {kind: command, simulated: true, dir: recordings/replay, command: [sh, "{dir}/answer.sh"]}
  validator: {kind: command, simulated: true, dir: recordings/replay, command: [sh, "{dir}/answer.sh"]}

arms:
  recorded-model: {reviewer: reviewer, validator: validator}
