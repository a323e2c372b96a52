name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      # The runner's image has conda, which installs the pinned Kubernetes builds.
      - name: Lint, test and run end to end
        run: sudo env "PATH=$PATH:$CONDA/bin" bash .ci/run
