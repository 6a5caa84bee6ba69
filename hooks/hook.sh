# The entry point of every installed hook, so its path and arguments never change. The launcher
# (core/launcher.py) sources it with: Python, this folder, the host, the route, and perhaps a gate.
#
# A gate is a function in gates/HOST.sh. It succeeds for a call that needs no attention, and then
# Python does not start.
[ -x "$1" ] || return 0
harnez_python=$1 harnez_hooks=$2 harnez_host=$3 route=$4 gate=${5-}
case $harnez_hooks in
*/_data/hooks) harnez_entry=${harnez_hooks%/_data/hooks}/entry.py ;;
*) harnez_entry=${harnez_hooks%/hooks}/harnez/entry.py ;;
esac
export harnez_hooks
# Some hosts refuse a call whose hook exits with 2, as sh does after an error of its own.
trap 'exit 0' EXIT
exec 2>/dev/null

run_python() {
  # Claude Code does this for the agent's shell, and a tip names harnez as that shell finds it.
  [ -z "${CLAUDE_PLUGIN_ROOT-}" ] || PATH=$PATH:$CLAUDE_PLUGIN_ROOT/bin
  "$harnez_python" -I -S "$harnez_entry" hook "$harnez_host" --route "$route" "$@"
}

# Cursor runs other hosts' hooks too. The variable alone may be inherited by an agent that it has
# started, so the payload decides. An older Cursor's reaches no hook but its own.
[ "$harnez_host" = cursor ] && cursor= || cursor=${CURSOR_VERSION-}
if [ -z "$gate$cursor" ]; then
  run_python
  exit
fi
# The shell's `read` would spare a process, but it takes a byte at a time: 0.6 s for 2 MB.
payload=$(LC_ALL=C cat) # Loading a locale would be a quarter of cat's time.
if [ -n "$cursor" ]; then
  case $payload in '' | *"\"cursor_version\":\"$cursor\""*) exit ;; esac
  [ -n "$gate" ] || { printf '%s\n' "$payload" | run_python; exit; }
fi
[ "${HARNEZ_DISABLE-}" = 1 ] && exit
store=${HARNEZ_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/harnez}
. "$harnez_hooks/gates/shared.sh"
[ -r "$harnez_hooks/gates/$harnez_host.sh" ] && . "$harnez_hooks/gates/$harnez_host.sh"
"$gate" || printf '%s\n' "$payload" | run_python
exit
