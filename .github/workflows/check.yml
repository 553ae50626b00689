name: Check

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    name: Tests
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/run

  static:
    name: Every example, with no GPU
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make setup
      - run: .venv/bin/python scripts/check_examples.py --static-only

  a100:
    name: Every example, on the A100
    needs: static
    # A pull request may come from a fork, whose code must never reach our own machine.
    if: github.event_name != 'pull_request' && vars.A100_RUNNER == 'true'
    runs-on: [self-hosted, a100]
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: make setup
      - run: .venv/bin/python scripts/check_examples.py --gpu --bench
      - run: .venv/bin/python -m pytest tests/gpu
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: gpu-records
          path: docs/recorded/bench/*a100*.json
      - name: No measurement on any GPU is stale
        run: .venv/bin/python scripts/check_examples.py --stale
