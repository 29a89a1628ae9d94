# Tiny, odd sizes that exercise the worker in seconds, even under compute-sanitizer. The times mean
# little.
version: 1

sweep:
  block: [96, 256]
  maxrregcount: [none, 32]

kernels:
  - name: axpy
    source: ../kernels/axpy.cu
    problem: {n: 10007}
    threads: [n]
    baseline: {block: 256}
    measure: {cache: warm}
    args:
      - {name: y, type: float, count: n, check: sum, fill: {normal: [4, 1]}}
      - {name: x, type: float, count: n, access: read, fill: i % 7}
      - {name: n, type: int, value: n}
      - {name: a, type: float, value: 0.5}

  - name: flux
    source: ../kernels/flux.cu
    problem: {n: 4099}
    threads: [n]
    baseline: {block: 256}
    args:
      - {name: out, type: double, count: 5 * n, access: write}
      - {name: in, type: double, count: 5 * n, access: read, fill: {uniform: [1, 2]}}
      - {name: n, type: int, value: n}
      - {name: stride, type: int, value: 16}
