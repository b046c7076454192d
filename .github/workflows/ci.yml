# What .ci/run does, side by side, and the package; and the full tests once a week.
# `./dev` installs all that each job needs.
name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    name: ./dev ${{ matrix.verb }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        verb: >-
          ${{ fromJSON(github.event_name == 'schedule'
          && '["test --full", "lint --full"]'
          || '["test", "lint", "test --asan", "test --tsan", "bare package"]') }}
    # Debian has every clang that the tests try. They start container engines, which need the
    # privileges and a /tmp that is no overlay, and they leave orphans for an init to reap.
    container:
      image: debian:12
      options: --privileged --init
      volumes: [/tmp, /var/tmp]
    steps:
      - name: Install git, without which the checkout is no repository
        run: |
          apt-get -qq update
          apt-get -qq install --no-install-recommends git ca-certificates
          git config --system --add safe.directory '*'
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Leave the sanitizers room for their shadow memory
        run: echo 28 >/proc/sys/vm/mmap_rnd_bits
      - run: ./dev ${{ matrix.verb }}
      - if: matrix.verb == 'bare package'
        uses: actions/upload-artifact@v6
        with:
          name: deb
          path: build/kernkit_*.deb
          if-no-files-found: error
