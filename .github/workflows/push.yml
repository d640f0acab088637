name: push

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: push-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: docker://rhysd/actionlint:1.7.7
      - uses: ./.github/actions/tox
        with: { environments: "lint,types,tests", name: tests, setup: tests }

  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: ./.github/actions/tox
        with: { environments: check, name: check }

  # A hosted runner's CPU changes from job to job, so the base revision runs beside the change.
  # A pull request is checked out as a merge, whose first parent is the base.
  timing:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: ./.github/actions/tox
        with:
          environments: bench
          arguments: --against git:${{ github.event_name == 'push' && !github.event.created && !github.event.forced && github.event.before || 'HEAD^1' }}
          name: timing

  # Set the repository variable GPU_RUNNER to a runner's label. Code from forks never runs there.
  gpu:
    if: vars.GPU_RUNNER != '' && github.event_name == 'push'
    runs-on: [self-hosted, "${{ vars.GPU_RUNNER }}"]
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: ./.github/actions/tox
        with: { environments: gpu, name: gpu }
