format: 1
tags: [javascript]
snapshots:
  a: {defects: []}
provenance: {origin: git, labels: model-labelled}
