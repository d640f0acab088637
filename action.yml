name: blasgate
description: Check the results, dispatch and timing of an OpenCL BLAS, or gate a tuning change

inputs:
  library:
    description: The path of your built library or of a kernel's description, or builtin
    required: true
  command:
    description: check, explore, bench, gate or audit
    default: check
  base:
    description: For gate, the revision to compare with. It is fetched if the checkout lacks it.
    default: ${{ github.event.pull_request.base.sha || github.event.before }}
  against:
    description: For check and bench, the path of another build to run side by side
    default: ""
  known:
    description: A file of accepted failures, in place of the one in .blasgate
    default: ""
  arguments:
    description: More flags, separated by white space
    default: ""
  artifact:
    description: The name under which the reports are uploaded. Give each job of a matrix its own.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v7
      id: python
      with:
        python-version: "3.15"
        update-environment: false
    - name: Install blasgate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/blasgate"
        "$RUNNER_TEMP/blasgate/bin/pip" install -q "${GITHUB_ACTION_PATH}[oclgrind]"
    - uses: actions/cache@v6
      with:
        path: ~/.cache/blasgate
        key: blasgate-${{ github.job }}-${{ inputs.command }}-${{ github.run_id }}
        restore-keys: blasgate-${{ github.job }}-${{ inputs.command }}-
    - name: Run blasgate
      shell: bash
      env:
        LIBRARY: ${{ inputs.library }}
        COMMAND: ${{ inputs.command }}
        BASE: ${{ inputs.base }}
        AGAINST: ${{ inputs.against }}
        KNOWN: ${{ inputs.known }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        read -rd '' -a flags <<< "$ARGUMENTS" || true
        flags+=(--library "$LIBRARY")
        [ -z "$AGAINST" ] || flags+=(--against "$AGAINST")
        [ -z "$KNOWN" ] || flags+=(--known "$KNOWN")
        reports="$RUNNER_TEMP/blasgate-reports/$COMMAND"
        flags+=(--json "$reports.json" --junit "$reports.xml" --html "$reports.html")
        if [ "$COMMAND" = gate ]; then
          git cat-file -e --end-of-options "$BASE^{commit}" 2>/dev/null ||
            { git fetch -q --depth=1 --end-of-options origin "$BASE"; BASE=FETCH_HEAD; }
          flags+=(-- "$BASE")
        fi
        "$RUNNER_TEMP/blasgate/bin/blasgate" "$COMMAND" "${flags[@]}"
    - uses: actions/upload-artifact@v7
      if: ${{ !cancelled() }}
      with:
        name: ${{ inputs.artifact || format('blasgate-{0}-{1}', github.job, inputs.command) }}
        path: ${{ runner.temp }}/blasgate-reports/${{ inputs.command }}.*
        if-no-files-found: ignore
