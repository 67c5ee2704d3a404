name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install the OpenMP library that LightGBM and XGBoost need
        if: runner.os == 'macOS'
        run: brew install libomp
      - run: python -m pip install ".[delta,sas]"
      - run: riskrank demo
      - run: python -m pip install -e ".[delta,sas,test]"
      - run: pytest
