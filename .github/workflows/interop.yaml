name: Interop

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  interop:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      # make unpacks Alertmanager from Ubuntu's package, and only root can refresh their list.
      - run: sudo apt-get update -qq && sudo apt-get install -qq --no-install-recommends espeak-ng
      # The tests make a network namespace inside a user namespace, which Ubuntu forbids by default.
      - run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: make interop
