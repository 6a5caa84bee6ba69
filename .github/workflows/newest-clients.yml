name: Newest clients

# The other workflow tests pinned versions. This one shows when a host's release breaks harnez.
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: "lts/*"
      - name: Install the programs that tests need
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq zsh tmux bubblewrap socat
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Ask for the newest version of each client
        working-directory: tests/hosts
        run: sed -i -E 's/"[0-9][0-9.]*"/"latest"/' package.json node-22/package.json binaries/package.json
      - run: make test-hosts
      - name: Show the versions that ran
        if: always()
        run: for folder in . node-22-clients binaries; do npm ls --prefix ".clients/$folder" || true; done
