name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version: "1.26"
          check-latest: true
      - uses: actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0
        with:
          node-version: 20
      # micromamba installs the tools that tools/ pins.
      - run: |
          "$CONDA/bin/conda" create --yes --prefix "$RUNNER_TEMP/mamba" --override-channels --channel conda-forge micromamba
          echo "$RUNNER_TEMP/mamba/bin" >> "$GITHUB_PATH"
      - run: .ci/run
