# Why does time grow linearly with N, if all threads run in parallel? docs/examples.md has the
# answer.
kernels:
  - name: logistic
    source: ../../kernels/examples/logistic.cu
    problem:
      n: {from: 256, to: 16777216, times: 4}
      steps: 4096
    threads: [n]
    operations: 3 * steps * n
    baseline: {block: 256}
    sweep:
      block: [64, 128, 256, 1024]
      maxrregcount: none
    measure: {ladder: off, min_samples: 6}
    args:
      - {name: out, type: float, count: n, access: write}
      - {name: in, type: float, count: n, access: read, fill: {uniform: [0.1, 0.9]}}
      - {name: n, type: int, value: n}
      - {name: steps, type: int, value: steps}
