name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      # The tests create users, mounts and network namespaces, and need an init process that reaps orphans.
      options: --privileged --init --shm-size=4g
    steps:
      - run: apt-get -qq update && apt-get -qq install -y ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: maint/test
