# I capped registers to reach 100% occupancy. Why is it slower? docs/examples.md has the answer.
kernels:
  - name: springs
    source: ../../kernels/examples/springs.cu
    problem: {n: 190000, steps: 200}
    threads: [n]
    baseline: {block: 128, maxrregcount: 32}
    sweep:
      block: [96, 128, 160, 192, 256]
      maxrregcount: [none, 32, 40, 48]
    measure: {ladder: full, min_samples: 9}
    args:
      - {name: energy, type: float, count: n, access: write}
      - {name: kick, type: float, count: n, access: read, fill: {uniform: [1, 2]}}
      - {name: n, type: int, value: n}
      - {name: steps, type: int, value: steps}
