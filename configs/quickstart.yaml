# Two kernels, with the default sweep: every sensible block under every cap at which occupancy
# steps, on a cold cache.
version: 1

kernels:
  - name: chain
    source: ../kernels/chain.cu
    problem: {n: 262144}
    threads: [n]
    baseline: {block: 256}
    args:
      - {name: out, type: float, count: n, access: write}
      - {name: in, type: float, count: n, access: read}
      - {name: n, type: int, value: n}
      - {name: rounds, type: int, value: 16}

  - name: stencil
    source: ../kernels/stencil.cu
    problem: {w: 2048, h: 2048}
    threads: [w, h]
    baseline: {block: 16x16}
    args:
      - {name: out, type: float, count: w * h, access: write}
      - {name: in, type: float, count: w * h, access: read}
      - {name: w, type: int, value: w}
      - {name: h, type: int, value: h}
