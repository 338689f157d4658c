# Copy to .github/workflows/bundlescan.yml.
name: bundlescan

on:
  pull_request:
  merge_group: # without this, a merge queue waits forever for a required check

permissions:
  contents: read
  pull-requests: write # only for the comment

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
      # Put the repository that holds bundlescan here, and pin it to a tag or commit.
      - uses: OWNER/bundlescan@main
        with:
          comment: true
          # fail-on: review # the strict gate
        env:
          # Only for a private registry whose .npmrc names this variable. Dependabot's pull requests see only
          # Dependabot secrets, so store it twice: under Actions and under Dependabot.
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
