# Waits beside one command, whose shell has the pid $1. Most commands end within a second, and
# Python never starts. Otherwise Python decides, and says how long to wait before asking again.
# It does not do the waiting, or the agent's `pgrep -f python` would find it.
trap '' HUP INT QUIT TERM
# Descriptor 3 is the command's stderr. A pipe must not be held open past the command's end.
[ -f /dev/fd/3 ] || exec 3>&-
shell=$1 began=
sleep=/bin/sleep
[ -x $sleep ] || sleep=sleep

seconds=1
[ -e @SHORT_LIMITS@ ] || [ -n "${HTO-}${HARNEZ_TIMEOUT-}" ] && seconds=0
while :; do
  while [ "$seconds" -gt 0 ]; do
    $sleep 1
    kill -0 "$shell" || exit 0
    seconds=$((seconds - 1))
  done
  answer=$(@HARNEZ@ _watch @HOST@ @SESSION@ "$shell" $began) || {
    status=$?
    echo "$(date -u +%Y-%m-%dT%H:%M:%SZ) watchdog: Python ended with status $status, so a command had no time limit" >>@LOG@
    exit 0
  }
  [ -n "$answer" ] || exit 0
  seconds=${answer% *} began=${answer#* }
done
