#!/bin/sh
# Runs real commands through `harnez exec` in a scratch store, rates one, and prints the stats.
# The one argument is the folder that holds `harnez`; without it, PATH is used.
set -u
PATH=${1:+$1:}$PATH
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
export HOME="$scratch" HARNEZ_HOME="$scratch/store" HARNEZ_SESSION=demo
unset XDG_CONFIG_HOME HTO HARNEZ_TIMEOUT HARNEZ_DISABLE HARNEZ_EXPECT_FAILURE HARNEZ_TICKET
mkdir -p "$scratch/shop/issues" && cd "$scratch/shop" || exit
echo '# Fix the checkout' >issues/117-fix-checkout.md

show() {
  printf '\n$ %s\n' "$1"
  sh -c "$1" 2>&1
}

show 'harnez exec -- ls issues'
show 'harnez exec -- grep refund issues/117-fix-checkout.md'
show 'harnez exec -- cat checkout.py'
show 'harnez rate cat 1 "guessed a file name that does not exist" 117'
show 'harnez exec -- HTO=500ms sleep 30'
show 'harnez exec -- HARNEZ_EXPECT_FAILURE=1 ls not-built-yet'
show 'harnez log' && show 'harnez stats'
