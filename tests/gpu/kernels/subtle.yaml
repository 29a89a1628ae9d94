sweep: {maxrregcount: [none]}
x-n: &n {name: n, type: int, value: n}
x-in: &in {name: in, type: float, count: n, access: read}
x-out: &out {name: out, type: float, count: n, access: write}
kernels:
  - name: scan
    source: subtle.cu
    problem: {rows: 256, columns: 1024, n: rows * columns}
    grid: [rows]
    baseline: {block: 128}
    sweep: {block: [64, 128, 256, 512, 768, 1024]}
    args:
      - {name: out, type: int, count: n, access: write}
      - {name: in, type: int, count: n, access: read, fill: 1 if i % columns >= 512 else 0}
      - {name: columns, type: int, value: columns}
  - name: histogram
    source: subtle.cu
    problem: {n: 262144}
    grid: [1056]
    baseline: {block: 256}
    sweep: {block: [64, 128, 256, 512, 1024]}
    args:
      - {name: bins, type: uint32, count: 256, fill: 0}
      - {name: pixels, type: uint8, count: n, access: read, fill: {uniform: [0, 64]}}
      - *n
  - name: argmax
    source: subtle.cu
    problem: {n: 4194304}
    threads: [n]
    baseline: {block: 1024}
    sweep: {block: [128, 160, 192, 256, 320, 384, 512, 1024]}
    args: [{name: best, type: uint64, count: 1, fill: 0}, *in, *n]
  - name: dilate
    source: subtle.cu
    problem: {n: 1048576}
    threads: [n]
    baseline: {block: 256}
    sweep: {block: [32, 40, 64, 256, 1024]}
    args: [*out, {name: in, type: float, count: n, access: read, fill: i % 16}, *n]
  - name: tiled_stencil
    source: subtle.cu
    problem: {width: 2048, height: 2048, n: width * height}
    threads: [width, height]
    baseline: {block: 32x32}
    sweep: {block: [8x8, 16x16, 32x32, 32x4, 32x8, 16x8]}
    args:
      - *out
      - {name: in, type: float, count: n, access: read, fill: sin(i % width)}
      - {name: width, type: int, value: width}
      - {name: height, type: int, value: height}
  - name: segmented_sum
    source: subtle.cu
    problem: {segments: 16384, length: 200, n: segments * length}
    grid: [segments]
    baseline: {block: 256}
    sweep: {block: [64, 128, 192, 224, 256, 512]}
    args:
      - {name: sums, type: float, count: segments, fill: 0}
      - {name: values, type: float, count: n, access: read, fill: 0.7 ** (i % length)}
      - {name: starts, type: int, count: segments + 1, access: read, fill: i * length}
  - name: padded_maximum
    source: subtle.cu
    problem: {n: 4194304}
    threads: [n]
    baseline: {block: 128}
    sweep: {block: [128, 192, 256, 384, 512, 768]}
    args:
      - {name: largest, type: int, count: 1, fill: -2147483648}
      - {name: in, type: int, count: n, access: read, fill: {uniform: [-1000, 1000]}}
      - *n
  - name: early_load
    source: subtle.cu
    problem: {n: 4194304}
    threads: [n]
    baseline: {block: 64}
    sweep: {block: [64, 96, 256, 384, 512, 768]}
    args: [*out, *in, *n]
  - name: clip
    source: subtle.cu
    problem: {n: 4194304}
    grid: [n // block.x]
    baseline: {block: 64}
    sweep: {block: [64, 96, 256, 384, 512, 768]}
    args: [{name: values, type: float, count: n, fill: {normal: [0, 1]}}, {name: limit, type: float, value: 4}]
  - name: sort_rows
    source: subtle.cu
    problem: {rows: 1024, n: rows * 256}
    grid: [rows]
    baseline: {block: 256}
    sweep: {block: [32, 64, 128, 256, 512]}
    args: [*out, {name: in, type: float, count: n, access: read, fill: i + i % 3 * 2}]
  - name: two_pass_minimum
    source: subtle.cu
    problem: {n: 1048576}
    grid: [264]
    baseline: {block: 1024}
    sweep: {block: [128, 192, 256, 288, 512, 1024]}
    args:
      - {name: least, type: int, count: 1, fill: 2147483647}
      - {name: in, type: int, count: n, access: read, fill: {uniform: [0, 1000]}}
      - *n
  - name: count_outliers
    source: subtle.cu
    problem: {n: 4194304}
    threads: [n]
    baseline: {block: 64}
    sweep: {block: [64, 128, 256, 288, 512, 1024]}
    args: [{name: count, type: int, count: 1, fill: 0}, *in, *n, {name: limit, type: float, value: 5}]
  - name: tiled_product
    source: subtle.cu
    problem: {n: 512}
    threads: [n, n]
    baseline: {block: 32x1}
    sweep: {block: [32x1, 32x2, 32x8, 32x32]}
    args:
      - {name: c, type: float, count: n * n, access: write}
      - {name: a, type: float, count: n * n, access: read, fill: 1}
      - {name: b, type: float, count: n * n, access: read, fill: 2}
      - *n
  - name: row_energy
    source: subtle.cu
    problem: {rows: 4096, columns: 1024, n: rows * columns}
    grid: [rows]
    baseline: {block: 64}
    sweep: {block: [64, 80, 128, 144, 208, 256, 512]}
    args:
      - {name: out, type: float, count: rows, access: write}
      - {name: in, type: float, count: n, access: read, fill: sin(i) if i % columns < 768 else 0}
      - {name: columns, type: int, value: columns}
