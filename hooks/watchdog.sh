# Waits beside one command. bash reads this from its input, under the name `harnez`, so that the
# agent's `pgrep` and `pkill` do not take it for one of the agent's own programs.
#
# Most commands end before the first look, and Python never starts. Otherwise Python decides, and
# says how many milliseconds to wait before asking again, and what to remind it of.
#
# `harnez_watched` is the pid of the command's shell, or of the client if a hook started this. The
# other `harnez_` variables are set in front of a copy of this, or else by the hook's gate.
trap '' HUP INT QUIT TERM
set +o posix
# Seconds have a decimal point here. Python gets the user's locale back, to read paths as hooks do.
harnez_locale=${harnez_locale-${LC_ALL-}}
LC_ALL=C
printf harnez >/proc/self/comm
# Descriptor 3 is the command's stderr. A pipe must not be held open past the command's end.
[ -f /dev/fd/3 ] || exec 3>&-

# Linux can open both ends of a pipe at once. Reading from that waits without another process.
if ((BASH_VERSINFO >= 4)) && [ -d /proc/self/fd ] && exec 4<> <(:); then
  pause() { read -r -t "$1" -u 4 || (($? > 128)); }
else
  pause() { (PATH=/bin:$PATH && exec -a harnez sleep "$1"); }
fi

is_wanted() {
  kill -0 "$harnez_watched" || return
  [ -z "$harnez_call" ] || { read -r owner _ <"$harnez_call" && [ "$owner" = "$harnez_owner" ]; }
}

# Not a round second, at which `sleep 1; pgrep python` would find Python.
left=1300 harnez_state=
read -r first_line <"$harnez_limit"
[ -z "$harnez_call" ] && { [ "$first_line" = short ] || [ -n "${HTO-}${HARNEZ_TIMEOUT-}" ]; } && left=0
export harnez_host harnez_session harnez_state
while :; do
  while ((left > 0)); do
    step=$((left > 1000 ? 1000 : left))
    left=$((left - step))
    printf -v seconds %d.%03d $((step / 1000)) $((step % 1000))
    pause "$seconds" && is_wanted || exit 0
  done
  answer=$(LC_ALL=$harnez_locale exec "$harnez_python" -I -S "$harnez_entry" _limit </dev/null) || {
    status=$?
    echo "$(date -u +%Y-%m-%dT%H:%M:%SZ) watchdog: Python ended with status $status, so a command had no time limit" >>"$harnez_log"
    exit 0
  }
  [ -n "$answer" ] || exit 0
  left=${answer%% *} harnez_state=${answer#* }
done
