# The `shell` route where a hook starts the watchdog. Sourced before before.sh or after.sh, this
# names the file that stands for a call from its first hook to its last.
[ -n "${payload-}" ] || payload=$(cat) session_id=
harnez_store=${HARNEZ_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/harnez}
harnez_session=${payload#*'"session_id":"'}
harnez_session=${harnez_session%%\"*}
case $payload in
*'"tool_use_id":"'*)
  # The shell's own patterns would take seconds to get past a long output.
  harnez_call=$(printf '%s\n' "$payload" | LC_ALL=C sed 's/.*"tool_use_id":"//; s/".*//')
  ;;
*)
  # Without an id a call goes by its command, so the latest call of a command has the file. Its
  # markers are gone by the last hook.
  harnez_call=$(printf '%s\n' "$payload" |
    LC_ALL=C sed -E 's/.*"command":"//; s/(HTO|HARNEZ_[A-Z_]+)=[^ ]* //g; s/"[,}].*//' | cksum)
  harnez_call=${harnez_call%%[!0-9]*}
  ;;
esac
case $harnez_session$harnez_call in
'' | *[!0-9A-Za-z_-]*) harnez_call= ;;
*) harnez_call=$harnez_store/sessions/$harnez_session.call-$harnez_call ;;
esac
