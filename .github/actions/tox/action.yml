name: tox
description: Runs tox environments with the kernel cache of earlier runs, and uploads their reports

inputs:
  environments:
    description: As for `tox -e`
    required: true
  arguments:
    description: For the environments' command, separated by spaces
    default: ""
  name:
    description: Of the cache and the reports
    required: true
  setup:
    description: The argument of .ci/setup
    default: tox

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v7 # the version in .python-version
    - uses: actions/cache@v6
      with:
        path: ~/.cache/blasgate
        key: kernels-${{ inputs.name }}-${{ github.run_id }}
        restore-keys: kernels-${{ inputs.name }}-
    - shell: bash
      env:
        SETUP: ${{ inputs.setup }}
        ENVIRONMENTS: ${{ inputs.environments }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        .ci/setup "$SETUP"
        read -ra arguments <<< "$ARGUMENTS"
        .venv/bin/tox -e "$ENVIRONMENTS" -- "${arguments[@]}"
    - uses: actions/upload-artifact@v7
      if: ${{ !cancelled() }}
      with:
        name: ${{ inputs.name }}
        path: reports/
        if-no-files-found: ignore
