# A space in which every configuration needs a compilation of its own. Try `launchtune run
# configs/matmul.yaml --budget 10s`.
kernels:
  - name: matmul
    source: ../kernels/matmul.cu
    problem: {n: 2048}
    grid: [n // (block.x * TILE_X), n // (block.y * TILE_Y)]
    operations: 2 * n ** 3
    compile:
      define: {BLOCK_X: "{block.x}", BLOCK_Y: "{block.y}"}
    baseline:
      block: 16x16
      parameters: {TILE_X: 1, TILE_Y: 1, DEPTH: 16, UNROLL: 8, PAD: 0}
    sweep:
      block: {x: [8, 16, 32, 64], y: [2, 4, 8, 16, 32]}
      maxrregcount: [none, 128]
      parameters:
        TILE_X: [1, 2, 4, 8]
        TILE_Y: [1, 2, 4, 8, 16]
        DEPTH: [8, 16, 32]
        UNROLL: [2, 8]
        PAD: [0, 1]
      where:
        - 64 <= block.threads <= 512
        - TILE_X * TILE_Y <= 64
        - 4 * (block.y * TILE_Y * (DEPTH + PAD) + DEPTH * block.x * TILE_X) <= 48KiB
    args:
      - {name: c, type: float, count: n * n, access: write}
      - {name: a, type: float, count: n * n, access: read}
      - {name: b, type: float, count: n * n, access: read}
      - {name: n, type: int, value: n}
