# I want as much shared memory per thread as I can get. How low may occupancy go? docs/examples.md
# has the answer.
x-scratch: &scratch
  entry: scratch
  source: ../../kernels/examples/scratch.cu
  problem: {n: 1048576, each: 64}
  threads: [n]
  shared_bytes: block.threads * BYTES_PER_THREAD
  bytes: 4 * n * each
  baseline: {block: 128, parameters: {BYTES_PER_THREAD: 64}}
  sweep:
    block: 128
    maxrregcount: none
    parameters:
      # The most at each level, from `launchtune occupancy --arch sm_90 --registers 32 --block 128`.
      BYTES_PER_THREAD: [64, 106, 122, 144, 174, 220, 296, 448, 600, 904, 1816]
  measure: {ladder: full, min_samples: 9}
  args:
    - {name: fullest, type: int, count: n, access: write}
    - {name: samples, type: float, count: n * each, access: read, fill: {uniform: [0, 1]}}
    - {name: n, type: int, value: n}
    - {name: each, type: int, value: each}

kernels:
  - {<<: *scratch, name: scratch8, compile: {compiler: nvcc, define: {IN_FLIGHT: 8}}}
  - {<<: *scratch, name: scratch32, compile: {compiler: nvcc, define: {IN_FLIGHT: 32}}}
