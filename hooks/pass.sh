# Sourced after a host's own gate, which has read `payload`, and has set `session_id` if the call
# needs no attention. Ends the hook for such a call, so that Python does not start.
#
# Python leaves two files: `.pass` counts the calls that may still go by before a tip could be
# due, and `.wake` is dated to when it wants to look again, which gives sh a clock.
[ "${HARNEZ_DISABLE-}" = 1 ] && exit 0
case $session_id in
'' | *[!0-9A-Za-z_-]*) ;;
*)
  session=${HARNEZ_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/harnez}/sessions/$session_id
  {
    read -r passed allowed <"$session.pass" &&
      [ "$passed" -lt "$allowed" ] &&
      # The line never gets shorter, and truncating a file makes ext4 write it out.
      echo "$((passed + 1)) $allowed" 1<>"$session.pass" &&
      [ "$session.wake" -nt "$session.pass" ] &&
      exit 0
  } 2>/dev/null
  ;;
esac
exec <<PAYLOAD
$payload
PAYLOAD
