# Waits beside one command. $1 is the pid of its shell, or of the client if a hook started this.
# Most commands end within a second, and Python never starts. Otherwise Python decides, and says
# how long to wait before asking again. It does not do the waiting, or the agent's
# `pgrep -f python` would find it.
#
# The `harnez_` variables are set in front of a copy of this, or else by before.sh.
trap '' HUP INT QUIT TERM
# Descriptor 3 is the command's stderr. A pipe must not be held open past the command's end.
[ -f /dev/fd/3 ] || exec 3>&-
watched=$1 began=
sleep=/bin/sleep
[ -x $sleep ] || sleep=sleep

is_wanted() {
  kill -0 "$watched" || return
  [ -z "$harnez_call" ] || { read -r owner <"$harnez_call" && [ "$owner" = "$harnez_owner" ]; }
}

seconds=1
[ -z "$harnez_call" ] && { [ -e "$harnez_short" ] || [ -n "${HTO-}${HARNEZ_TIMEOUT-}" ]; } && seconds=0
while :; do
  while [ "$seconds" -gt 0 ]; do
    $sleep 1
    is_wanted || exit 0
    seconds=$((seconds - 1))
  done
  answer=$("$harnez_python" -I -S "$harnez_entry" _watch "$harnez_host" "$harnez_session" "$watched" $began) || {
    status=$?
    echo "$(date -u +%Y-%m-%dT%H:%M:%SZ) watchdog: Python ended with status $status, so a command had no time limit" >>"$harnez_log"
    exit 0
  }
  [ -n "$answer" ] || exit 0
  seconds=${answer% *} began=${answer#* }
done
