goal: >-
  The log pane lays out every visible line again on each frame. Keep the rows of the lines used most
  recently.
criteria:
  - id: same
    text: The pane shows what it would show without the cache.
  - id: reuse
    text: Lines that are drawn on every frame, such as the pinned header, are not laid out again.
  - id: bounded
    text: At most 256 lines are kept.
