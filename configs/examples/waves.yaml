# Why does a 160-thread block beat 128 on a grid of under two waves? docs/examples.md has the answer.
kernels:
  - name: springs
    source: ../../kernels/examples/springs.cu
    problem: {n: 190000, steps: 200}
    threads: [n]
    baseline: {block: 128}
    sweep: {block: [128, 160], maxrregcount: [none]}
    measure: {ladder: full, min_samples: 9}
    args:
      - {name: energy, type: float, count: n, access: write}
      - {name: kick, type: float, count: n, access: read, fill: {uniform: [1, 2]}}
      - {name: n, type: int, value: n}
      - {name: steps, type: int, value: steps}
