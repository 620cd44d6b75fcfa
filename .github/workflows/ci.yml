name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    # Debian packages Chromium itself; Ubuntu only has it as a snap.
    container: python:3.11-bookworm
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory '*'
      - run: .ci/run
  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.x"] # 3.x is the newest release.
        exclude:
          - { os: ubuntu-latest, python: "3.11" } # The job above covers it.
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          check-latest: true
          python-version: ${{ matrix.python }}
      # The README's commands, in their form without make.
      - run: python -m pip install -e ".[test]"
      - run: python -m fewrows demo
      - run: python -m pytest -q -n 2
