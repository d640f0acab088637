name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # The full tier includes Oclgrind.
  full:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: ./.github/actions/tox
        with:
          environments: check
          arguments: --tier full --shard ${{ matrix.shard }}/4 --json reports/${{ matrix.shard }}.json
          name: shard-${{ matrix.shard }}

  report:
    needs: full
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: actions/download-artifact@v8
        with: { pattern: shard-*, merge-multiple: true, path: shards }
      - uses: ./.github/actions/tox
        with:
          environments: merge
          arguments: shards/1.json shards/2.json shards/3.json shards/4.json
          name: full

  # With the slow ones, which pushes leave out.
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: ./.github/actions/tox
        with:
          environments: tests
          arguments: -n auto --dist worksteal
          name: all-tests
          setup: tests

  # Each PoCL has a compiler with faults of its own. Pushes run on the wheel's.
  pocl:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        version: ["5.0", "6.0", "7.1"]
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: mamba-org/setup-micromamba@v3
        id: pocl
        with: { environment-name: pocl, create-args: "pocl-cpu=${{ matrix.version }}" }
      - uses: ./.github/actions/tox
        env:
          OCL_ICD_VENDORS: ${{ steps.pocl.outputs.environment-path }}/etc/OpenCL/vendors
        with:
          environments: check
          arguments: --device ${{ matrix.version }}
          name: pocl-${{ matrix.version }}

  # A second compiler. Posing as a GPU, it gets the GPU rows.
  rusticl:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        type: [cpu, gpu]
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: ./.github/actions/tox
        env:
          LP_CL: "1"
          RUSTICL_ENABLE: llvmpipe
          RUSTICL_DEVICE_TYPE: ${{ matrix.type }}
        with:
          environments: check
          arguments: --device rusticl
          name: rusticl-${{ matrix.type }}
          setup: tests

  explore:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: ./.github/actions/tox
        with:
          environments: explore
          arguments: --budget 1800 --seed ${{ github.run_id }}
          name: explore

  audit:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: ./.github/actions/tox
        with: { environments: audit, arguments: --budget 6600, name: audit }

  mutants:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: ./.github/actions/tox
        with:
          environments: mutants
          arguments: --seed ${{ github.run_id }}
          name: mutants
