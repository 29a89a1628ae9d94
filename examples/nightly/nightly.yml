# For .github/workflows/. It needs a runner of your own with a GPU and launchtune, whose disk keeps
# the store.
name: Kernel times
on:
  schedule:
    - cron: "30 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Make this run the baseline
        type: boolean
concurrency: kernel-times
permissions:
  contents: read
jobs:
  bench:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
      - name: Time, compare and chart
        env:
          ACCEPT: ${{ inputs.accept && 'yes' || '' }}
        run: launchtune-nightly ${ACCEPT:+--accept} "$HOME/kernel-times" tune.yaml
      - name: Summarise
        if: always()
        run: |
          mkdir kernel-times
          cp -r "$HOME/kernel-times/latest"/* "$HOME/kernel-times/history.html" kernel-times
          cat kernel-times/compare.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: kernel-times
          path: kernel-times
