sweep:
  block: [64, 128, 192, 256, 512, 1024]
  maxrregcount: [none, 48, 64, 80, 96]
measure: {cache: warm}
compile: {database: ../build/compile_commands.json}

kernels:
  - name: relax
    source: ../src/physics.cu
    problem: {n: 33554432}
    threads: [n]
    baseline: {block: 256}
    args:
      - name: particles
        fields:
          - {name: position, type: float, count: n, access: read}
          - {name: mass, type: float, count: n, access: read}
          - {name: n, type: int, value: n}
      - {name: moved, type: float, count: n, access: write}
      - {name: rounds, type: int, value: 8}

  - name: energy
    source: ../src/physics.cu
    entry: "energy<double, {block.x}>"
    problem: {n: 33554432}
    threads: [n]
    baseline: {block: 256}
    registration: {name: tune_energy, library: ../build/libtune-registrations.so}
