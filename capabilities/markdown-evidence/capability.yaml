# Writes up a verification in Markdown, for whoever decides on the change. It publishes nothing.
format: 1
intent: evidence
contract: 1
agent: {kind: builtin, name: evidence}
