# Checks the reference docs and the compile time of a kernel project. Copy this file to
# .github/workflows/, and compile-time.sh and kernkit-findings.json to ci/.
# The variable BUILD_IMAGE names an image that has your toolchain, git and kernkit.
name: kernkit

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  docs:
    runs-on: ubuntu-24.04
    container: ${{ vars.BUILD_IMAGE }}
    steps:
      - uses: actions/checkout@v6
      - name: The reference is current, and has no errors
        run: |
          echo "::add-matcher::ci/kernkit-findings.json"
          kernkit docs --check

  compile-time:
    runs-on: ubuntu-24.04
    container: ${{ vars.BUILD_IMAGE }}
    env:
      KERNKIT_ENGINE: native # The job already runs in the container.
      LIMIT: 5%
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2 # A pull request is a merge, whose first parent is its base.
          submodules: recursive
      - name: Trust the checkout, which belongs to the runner's user
        run: git config --global --add safe.directory "$PWD"
      - uses: actions/cache@v5
        with:
          path: .kernkit/snapshots
          key: kernkit-${{ vars.BUILD_IMAGE }}-${{ github.event.pull_request.base.sha || github.sha }}
      - name: Keep a snapshot of main
        if: github.event_name == 'push'
        run: ci/compile-time.sh record HEAD
      - name: The change does not slow the build
        if: github.event_name == 'pull_request'
        shell: bash # With pipefail, so that tee does not hide the status.
        run: ci/compile-time.sh check HEAD^ | tee -a "$GITHUB_STEP_SUMMARY"
