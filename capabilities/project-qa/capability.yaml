# Runs the scenarios in a project's qa.yaml, or else its usual test command, in the sandbox.
format: 1
intent: qa
contract: 1
follow_up: true
agent: {kind: builtin, name: qa}
