# Can more work for each thread stand in for occupancy? Five kernels, so that each gets a ladder of
# its own. docs/examples.md has the answer.
x-copy: &copy
  source: ../../kernels/examples/copy.cu
  entry: copy<{items}>
  threads: [n / items]
  bytes: 2 * 16 * n
  baseline: {block: 128}
  sweep: {block: 128, maxrregcount: none}
  measure: {ladder: full}
  args:
    - {name: out, type: float4, count: n, access: write}
    - {name: in, type: float4, count: n, access: read}

kernels:
  - {<<: *copy, name: copy1, problem: {n: 16777216, items: 1}}
  - {<<: *copy, name: copy2, problem: {n: 16777216, items: 2}}
  - {<<: *copy, name: copy4, problem: {n: 16777216, items: 4}}
  - {<<: *copy, name: copy8, problem: {n: 16777216, items: 8}}
  - {<<: *copy, name: copy16, problem: {n: 16777216, items: 16}}
