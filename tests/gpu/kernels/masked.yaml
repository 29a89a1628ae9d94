sweep: {block: [64, 96, 128, 192, 256, 384, 512], maxrregcount: [none]}
x-n: &n {name: n, type: int, value: n}
x-flat: &flat {source: masked.cu, problem: {n: 2097152}, threads: [n], baseline: {block: 64}}
kernels:
  - <<: *flat
    name: any_differ
    args:
      - {name: differ, type: int, count: 1, fill: 0}
      - {name: a, type: float, count: n, access: read, fill: sin(i)}
      - {name: b, type: float, count: n, access: read, fill: sin(i)}
      - *n
  - <<: *flat
    name: used_bits
    args:
      - {name: bits, type: uint32, count: 1, fill: 0}
      - {name: in, type: uint32, count: n, access: read, fill: {uniform: [0, 1000]}}
      - *n
  - <<: *flat
    name: first_descent
    args: [{name: place, type: int, count: 1, fill: 2147483647}, {name: in, type: int, count: n, access: read, fill: 3 * i}, *n]
  - <<: *flat
    name: brightness
    sweep: {block: [64, 128, 256, 512, 1024]}
    args:
      - {name: total, type: uint64, count: 1, fill: 0}
      - {name: pixels, type: uint8, count: n, access: read, fill: {uniform: [0, 100]}}
      - *n
  - <<: *flat
    name: half_peak
    args:
      - {name: peak, type: int, count: 1, fill: 0}
      - {name: in, type: half, count: 2 * n, access: read, fill: {uniform: [-1, 1]}}
      - *n
  - <<: *flat
    name: attraction
    problem: {n: 4096}
    args:
      - {name: force, type: float, count: n, access: write}
      - {name: bodies, type: float, count: 4 * n, access: read, fill: 1 + sin(i) if i < 3 * n else 0}
      - *n
  - name: transpose
    source: masked.cu
    problem: {n: 2048}
    threads: [n, n]
    baseline: {block: 32x32}
    sweep: {block: [8x8, 16x16, 32x32, 32x8, 32x16, 16x8]}
    args: [{name: out, type: float, count: n * n, access: write}, {name: in, type: float, count: n * n, access: read, fill: 1}, *n]
  - <<: *flat
    name: short_filter
    baseline: {block: 1024}
    sweep: {block: [32, 40, 48, 64, 256, 1024]}
    args:
      - {name: out, type: float, count: n, access: write}
      - {name: in, type: float, count: n, access: read}
      - {name: weights, type: float, count: 48, access: read, fill: 0.1 if i < 10 else 0}
      - *n
  - name: shared_out_sum
    source: masked.cu
    problem: {n: 8388608}
    grid: [2]
    baseline: {block: 64}
    sweep: {block: [64, 96, 256, 384, 768, 1024]}
    args: [{name: total, type: float, count: 1, fill: 0}, {name: in, type: float, count: n, access: read, fill: {normal: [0.1, 1]}}, *n]
  - <<: *flat
    name: count_key
    args:
      - {name: count, type: int, count: 1, fill: 0}
      - {name: in, type: int, count: n, access: read, fill: {uniform: [0, 1000]}}
      - {name: key, type: int, value: 5000}
      - *n
  - <<: *flat
    name: gathered_minimum
    args:
      - {name: least, type: int, count: 1, fill: 2147483647}
      - {name: values, type: int, count: n, access: read, fill: {uniform: [0, 1000]}}
      - {name: places, type: int, count: n, access: read, fill: i * 7919 % n}
      - *n
  - <<: *flat
    name: checksum
    args: [{name: sum, type: uint64, count: 1, fill: 0}, {name: words, type: uint64, count: n, access: read, fill: 0}, *n]
  - <<: *flat
    name: smooth
    args:
      - {name: out, type: float, count: n, access: write}
      - {name: changed, type: int, count: 1, fill: 0}
      - {name: in, type: float, count: n, access: read}
      - *n
  - name: pixel_sums
    source: masked.cu
    problem: {n: 16777216}
    grid: [n // block.x]
    baseline: {block: 64}
    args:
      - {name: partial, type: float, count: grid.x, access: write, check: sum}
      - {name: pixels, type: uint8, count: n, access: read, fill: {uniform: [0, 256]}}
