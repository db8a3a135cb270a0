goal: Accept sub-second and compound durations in settings, such as 250ms and 1m30s.
criteria:
  - id: syntax
    text: The new forms are accepted, and malformed values are refused.
  - id: existing
    text: Existing settings keep their meaning.
