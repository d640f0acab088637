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

  # A hosted runner's CPU changes from job to job, so no committed baseline fits it.
  # The base revision makes one here, minutes before the change is timed.
  timing:
    if: github.event.before != '0000000000000000000000000000000000000000'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha || github.event.before }}
          path: base
          persist-credentials: false
      - uses: actions/setup-python@v7
      - name: Time the base revision
        working-directory: base
        run: |
          .ci/setup tox
          .venv/bin/tox -e bench -- --save --baselines ../baselines
      - uses: ./.github/actions/tox
        with: { environments: bench, arguments: --baselines baselines, name: timing }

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
