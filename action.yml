name: bundlescan
description: Fail a dependency bump that changes a default, an agent loop or history handling that your code relies on.
branding:
  icon: shield
  color: blue

inputs:
  command:
    description: "`check` for the bumps of a pull request, or `audit` for the locked versions."
    default: check
  working-directory:
    description: The project's folder. Lockfiles in and below it are checked.
    default: .
  base:
    description: The git ref to compare with. By default, the base of the pull request.
    default: ""
  fail-on:
    description: What fails the step, in place of `fail-on` in bundlescan.toml.
    default: ""
  sarif:
    description: A file to write SARIF to, relative to the working directory.
    default: ""
  html:
    description: A file to write the HTML page to, relative to the working directory.
    default: ""
  cache:
    description: Keep the facts of scanned releases between runs.
    default: "true"

outputs:
  exit-code:
    description: 0 passes, 1 fails on proof, 2 is wrong usage or config, 3 is a gap.
    value: ${{ steps.scan.outputs.exit-code }}
  markdown:
    description: The path of the Markdown report, for a step that posts it as a comment.
    value: ${{ steps.scan.outputs.markdown }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.15"
        update-environment: false

    - id: install
      name: Install bundlescan
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/bundlescan"
        scripts="$RUNNER_TEMP/bundlescan/bin"
        [ -d "$scripts" ] || scripts="$RUNNER_TEMP/bundlescan/Scripts"
        "$scripts/python" -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "program=$scripts/bundlescan" >> "$GITHUB_OUTPUT"

    - id: cache
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/bundlescan-cache
        key: bundlescan-${{ runner.os }}-${{ inputs.command }}-${{ hashFiles('**/package-lock.json', '**/npm-shrinkwrap.json', '**/pnpm-lock.yaml', '**/yarn.lock', '**/bun.lock') }}
        restore-keys: bundlescan-${{ runner.os }}-

    - id: deepen
      name: Fetch the base
      if: inputs.command == 'check'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
      run: |
        [ "$(git rev-parse --is-shallow-repository)" = true ] || exit 0
        # A pull request's merge commit has the base as its parent. If a fetch fails, bundlescan says what is missing.
        if [[ -z "$BASE" && "$GITHUB_REF" == */merge && "$(git rev-parse HEAD)" == "$GITHUB_SHA" ]]; then
          git fetch --quiet --no-tags --depth=2 origin "$GITHUB_SHA" || true
        else
          git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)" '+refs/heads/*:refs/remotes/origin/*' || true
        fi

    - id: scan
      name: Run bundlescan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        COMMAND: ${{ inputs.command }}
        BASE: ${{ inputs.base }}
        FAIL_ON: ${{ inputs.fail-on }}
        SARIF: ${{ inputs.sarif }}
        HTML: ${{ inputs.html }}
        BUNDLESCAN_CACHE_DIR: ${{ runner.temp }}/bundlescan-cache
      run: |
        markdown="$RUNNER_TEMP/bundlescan-$COMMAND.md"
        rm -f "$markdown"
        code=0
        "$PROGRAM" "$COMMAND" --format github --output "markdown=$markdown" \
          ${BASE:+--base "$BASE"} ${FAIL_ON:+--fail-on "$FAIL_ON"} \
          ${SARIF:+--output "sarif=$SARIF"} ${HTML:+--output "html=$HTML"} || code=$?
        if [ -f "$markdown" ]; then cat "$markdown" >> "$GITHUB_STEP_SUMMARY"; fi
        printf 'exit-code=%s\nmarkdown=%s\n' "$code" "$markdown" >> "$GITHUB_OUTPUT"
        exit "$code"

    # A failed run is the one that gets run again, so it saves its cache too.
    - if: ${{ !cancelled() && inputs.cache == 'true' && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/bundlescan-cache
        key: ${{ steps.cache.outputs.cache-primary-key }}
