# Why are 16-thread blocks three times faster than larger ones on my uncoalesced kernel?
# docs/examples.md has the answer.
kernels:
  - name: row_dot
    source: ../../kernels/examples/row_dot.cu
    problem: {rows: 524288, columns: 256}
    threads: [rows]
    bytes: 4 * rows * columns
    baseline: {block: 256}
    sweep:
      block: [8, 16, 32, 64, 128, 256, 512]
      maxrregcount: none
    measure: {ladder: full, min_samples: 9}
    args:
      - {name: y, type: float, count: rows, access: write}
      - {name: matrix, type: float, count: rows * columns, access: read, fill: {uniform: [1, 2]}}
      - {name: x, type: float, count: columns, access: read, fill: {uniform: [1, 2]}}
      - {name: rows, type: int, value: rows}
      - {name: columns, type: int, value: columns}
