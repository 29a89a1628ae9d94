sweep: {block: [64, 96, 128, 256, 384, 1024], maxrregcount: [none]}
x-n: &n {name: n, type: int, value: n}
x-in: &in {name: in, type: float, count: n, access: read}
x-out: &out {name: out, type: float, count: n, access: write}
x-columns: &columns {name: columns, type: int, value: columns}
x-flat: &flat {source: sound.cu, problem: {n: 1000000}, threads: [n], baseline: {block: 1024}}
x-rows: &rows {source: sound.cu, problem: {rows: 2000, columns: 1000, n: rows * columns}, grid: [rows], baseline: {block: 1024}}
kernels:
  - <<: *flat
    name: dot
    args:
      - {name: out, type: float, count: 1, fill: 0}
      - {name: a, type: float, count: n, access: read, fill: {normal: [0, 1]}}
      - {name: b, type: float, count: n, access: read, fill: {normal: [0, 1], seed: 2}}
      - *n
  - {<<: *rows, name: naive_softmax, args: [*out, *in, *columns]}
  - {<<: *rows, name: normalise, args: [*out, *in, *columns]}
  - <<: *rows
    name: sparse_product
    args:
      - {name: y, type: float, count: rows, access: write}
      - {name: starts, type: int, count: rows + 1, access: read, fill: i * columns}
      - {name: columns, type: int, count: n, access: read, fill: {uniform: [0, rows]}}
      - {name: values, type: float, count: n, access: read, fill: {normal: [0, 1]}}
      - {name: x, type: float, count: rows, access: read}
  - <<: *flat
    name: sorted_search
    args:
      - {name: places, type: int, count: n, access: write}
      - {name: keys, type: float, count: n, access: read, fill: 2 * i}
      - {name: queries, type: float, count: n, access: read, fill: i + 0.5}
      - *n
  - <<: *flat
    name: scatter
    args: [*out, *in, {name: places, type: int, count: n, access: read, fill: i * 7919 % n}, *n]
  - {<<: *flat, name: float_histogram, args: [{name: bins, type: int, count: 64, fill: 0}, *in, *n]}
  - <<: *flat
    name: warp_histograms
    shared_bytes: block.x // 32 * 40
    args:
      - {name: bins, type: int, count: 10, fill: 0}
      - {name: labels, type: int, count: n, access: read, fill: {uniform: [0, 10]}}
      - *n
  - <<: *rows
    name: nearest_centre
    args:
      - {name: nearest, type: int, count: rows, access: write}
      - {name: points, type: float, count: n, access: read}
      - {name: centres, type: float, count: 4 * columns, access: read}
      - *columns
  - {<<: *flat, name: count_steps, args: [{name: steps, type: int, count: n, access: write}, *in, *n]}
  - {<<: *rows, name: row_argmax, args: [{name: places, type: int, count: rows, access: write}, *in, *columns]}
  - {<<: *rows, name: running_sum, args: [*out, &normal {name: in, type: float, count: n, access: read, fill: {normal: [0, 1]}}, *columns]}
  - <<: *rows
    name: row_product
    args:
      - &of_rows {name: out, type: float, count: rows, access: write}
      - {name: in, type: float, count: n, access: read, fill: {uniform: [0.8, 1.2]}}
      - *columns
  - <<: *flat
    name: table_sum
    args:
      - {name: out, type: float, count: 1, fill: 0}
      - {name: codes, type: uint8, count: n, access: read, fill: {uniform: [0, 12]}}
      - {name: table, type: float, count: 40, access: read}
      - *n
  - <<: *flat
    name: spare_bins
    args:
      - {name: bins, type: int, count: 64, fill: 0}
      - {name: labels, type: uint8, count: n, access: read, fill: {uniform: [0, 10]}}
      - *n
  - {<<: *rows, name: row_is_positive, args: [{name: out, type: int, count: rows, access: write}, *normal, *columns]}
  - <<: *rows
    name: masked_log_sum
    args: [*of_rows, {name: in, type: float, count: n, access: read, fill: sin(i) if i % columns <= i // columns else -1e30}, *columns]
  - <<: *flat
    name: run_ends
    args: [{name: ends, type: int, count: n // 100, access: write}, {name: keys, type: int, count: n, access: read, fill: i // 100}, *n]
  - name: least_place
    source: sound.cu
    problem: {n: 50000}
    grid: [1]
    baseline: {block: 64}
    args: [{name: place, type: int, count: 1, access: write}, *normal, *n]
  - {<<: *flat, name: round_off, args: [*out, *in, *n]}
