# A weekly account of what the loops did and cost: a job summary, and a web page as an artifact.
name: Loopwright report

on:
  schedule:
    - cron: "23 7 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  report:
    name: Loopwright outcomes
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      actions: read
      contents: read
    steps:
      - name: Report
        uses: OWNER/REPO@REF
        with:
          command: report
          html: ${{ runner.temp }}/report/report.html
      - name: Keep the page
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: loopwright-report
          path: ${{ runner.temp }}/report
          if-no-files-found: error
          overwrite: true
