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
    description: The branch, tag or commit to compare with. By default, the base of the pull request.
    default: ""
  fail-on:
    description: >-
      What fails the step, in place of `fail-on` in bundlescan.toml. `review` is the strict gate: changes that only
      ask for a review fail too.
    default: ""
  sarif:
    description: A file to write SARIF to, relative to the working directory.
    default: ""
  html:
    description: A file to write the HTML page to, relative to the working directory.
    default: ""
  comment:
    description: "Keep one comment with the report on the pull request. The job needs `pull-requests: write`."
    default: "false"
  github-token:
    description: The token that writes the comment. The scan never sees it.
    default: ${{ github.token }}
  cache:
    description: Keep the facts of scanned releases between runs.
    default: "true"

outputs:
  exit-code:
    description: 0 passes, 1 fails on proof, 2 is wrong usage or config, 3 is a gap.
    value: ${{ steps.scan.outputs.exit-code }}
  markdown:
    description: The path of the Markdown report.
    value: ${{ steps.scan.outputs.markdown }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.15"
        update-environment: false

    - id: install
      name: Install bundlescan
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # -P keeps Python from importing a module of the checkout, which may be a stranger's pull request.
        "$PYTHON" -P -m venv "$RUNNER_TEMP/bundlescan"
        scripts="$RUNNER_TEMP/bundlescan/bin"
        [ -d "$scripts" ] || scripts="$RUNNER_TEMP/bundlescan/Scripts"
        "$scripts/python" -P -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        printf 'program=%s\npython=%s\n' "$scripts/bundlescan" "$scripts/python" >> "$GITHUB_OUTPUT"

    - id: cache
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/bundlescan-cache
        key: bundlescan-${{ runner.os }}-${{ inputs.command }}-${{ hashFiles('**/package-lock.json', '**/npm-shrinkwrap.json', '**/pnpm-lock*.yaml', '**/yarn.lock', '**/bun.lock', '**/deno.lock') }}
        restore-keys: bundlescan-${{ runner.os }}-

    - id: deepen
      name: Fetch the base
      if: inputs.command == 'check' || github.event_name == 'pull_request_target'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
      run: |
        # If a fetch fails, bundlescan says what is missing.
        fetch() { git fetch --quiet --no-tags "$@" || true; }
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          head=$(git rev-parse HEAD)
          if [[ -z "$BASE" && "$GITHUB_REF" == */merge && "$head" == "$GITHUB_SHA" ]]; then
            fetch --depth=2 origin "$head" # a pull request's merge commit has the base as its parent
          else
            fetch --unshallow origin "$head" '+refs/heads/*:refs/remotes/origin/*'
          fi
        fi
        if [ -n "$BASE" ] && ! git rev-parse --quiet --verify --end-of-options "$BASE^{commit}" >/dev/null; then
          fetch origin '+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*'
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
        COMMENT: ${{ inputs.comment }}
        PYTHONSAFEPATH: "1"
        BUNDLESCAN_CACHE_DIR: ${{ runner.temp }}/bundlescan-cache
      run: |
        markdown="$RUNNER_TEMP/bundlescan-$COMMAND.md"
        rm -f "$markdown" "${markdown%.md}.json"
        json=
        if [ "$COMMENT" = true ]; then json="${markdown%.md}.json"; fi
        code=0
        "$PROGRAM" "$COMMAND" --format github --output "markdown=$markdown" ${json:+--output "json=$json"} \
          ${BASE:+--base "$BASE"} ${FAIL_ON:+--fail-on "$FAIL_ON"} \
          ${SARIF:+--output "sarif=$SARIF"} ${HTML:+--output "html=$HTML"} || code=$?
        if [ -f "$markdown" ]; then cat "$markdown" >> "$GITHUB_STEP_SUMMARY"; fi
        printf 'exit-code=%s\nmarkdown=%s\n' "$code" "$markdown" >> "$GITHUB_OUTPUT"
        exit "$code"

    - id: comment
      name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.number && steps.scan.outputs.markdown }}
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        TOKEN: ${{ inputs.github-token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        COMMAND: ${{ inputs.command }}
        FOLDER: ${{ inputs.working-directory }}
        MARKDOWN: ${{ steps.scan.outputs.markdown }}
      run: |
        "$PYTHON" "$GITHUB_ACTION_PATH/action/comment.py"

    # A failed run is the one that gets run again, so it saves its cache too.
    - if: ${{ !cancelled() && inputs.cache == 'true' && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/bundlescan-cache
        key: ${{ steps.cache.outputs.cache-primary-key }}
