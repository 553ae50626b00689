# The book is pinned to one TileLang. This says which examples and claims the next one breaks.
name: Newest TileLang

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: newest

jobs:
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
      - run: .venv/bin/pip install --upgrade tilelang
      - run: .venv/bin/python scripts/check_examples.py --static-only
