goal: >-
  Sensors go silent after about 18 hours, when their 16-bit frame number returns to zero. Keep
  counting across that point, and stop allocating for each frame.
criteria:
  - id: continues
    text: Frames are still counted after the number passes 65535.
  - id: once
    text: >-
      No frame is counted twice. A frame up to 63 behind the newest is counted; an older one is
      dropped.
  - id: memory
    text: The window uses a fixed amount of memory.
