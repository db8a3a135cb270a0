goal: >-
  Add a reaper, run on a thread of its own, that frees jobs whose worker died or that nobody picked
  up in time.
criteria:
  - id: lapsed
    text: A sweep frees lapsed jobs, after saving their logs.
  - id: exclusive
    text: A job is never handed out again while a worker holds a live claim on it.
  - id: throughput
    text: Workers are not held up while logs upload.
