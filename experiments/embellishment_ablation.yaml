description: The embellisher with and without its controls and its guard, on the same data and steps
base: controlled_embellishment
profile: cpu
runs:
  - {}
  - {controls.tokens: [], controls.values: mean}
grid:
  decode.guard: [true, false]
