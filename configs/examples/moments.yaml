# I kept my accumulators in 200 registers instead of writing to global memory with 90. Which wins,
# and why? docs/examples.md has the answer.
kernels:
  - name: moments
    source: ../../kernels/examples/moments.cu
    problem: {n: 131072, each: 64}
    threads: [n]
    baseline: {block: 128, maxrregcount: 90, parameters: {IN_REGISTERS: 64}}
    sweep:
      block: [64, 128, 256]
      maxrregcount: [90, 200]
      parameters: {IN_REGISTERS: [64, 176]}
    measure: {ladder: full, min_samples: 9}
    args:
      - {name: sums, type: float, count: 176 * n, access: write}
      - {name: samples, type: float, count: n * each, access: read, fill: {uniform: [0.95, 1]}}
      - {name: n, type: int, value: n}
      - {name: each, type: int, value: each}
