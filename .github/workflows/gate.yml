name: gate

on:
  pull_request:
    paths: ["kernels/blasgate_kernels/tuning/**"]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      # A pull request is checked out as a merge, whose first parent is the base.
      - uses: actions/checkout@v7
        with: { fetch-depth: 2, persist-credentials: false }
      - uses: ./.github/actions/tox
        with: { environments: gate, arguments: HEAD^1 --budget 3000, name: gate }
