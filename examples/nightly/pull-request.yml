# For .github/workflows/. It needs no GPU. Replace OWNER below with that of your copy of launchtune.
# A variable would not do, since a pull request from a fork gets none.
name: Spills and occupancy
on: pull_request
permissions:
  contents: read
jobs:
  plan:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          path: new
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v4
        with:
          repository: OWNER/launchtune
          path: launchtune
      - name: Build launchtune
        run: |
          launchtune/scripts/quickstart.sh
          echo "$PWD/launchtune/build/bin" >>"$GITHUB_PATH"
      - name: Compare the plans
        run: |
          launchtune plan base/tune.yaml --arch sm_90 --json >base.json
          launchtune plan new/tune.yaml --arch sm_90 --json >new.json
          launchtune compare base.json new.json --format md >>"$GITHUB_STEP_SUMMARY"
