# Copy to .github/workflows/bundlescan.yml.
name: bundlescan

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      # Put the repository that holds bundlescan here, and pin it to a tag or commit.
      - uses: OWNER/bundlescan@main
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }} # only for a private registry whose .npmrc names it
