name: routines

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  routines:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Fetch the latest release
        run: sh scripts/install.sh --from "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/latest/download" --to "$RUNNER_TEMP"
      - name: Run the routines
        run: |
          "$RUNNER_TEMP/routines" run --ci --strict
      - name: Run the tests
        if: ${{ !cancelled() }}
        run: make test
