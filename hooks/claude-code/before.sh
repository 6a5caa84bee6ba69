# Sourced by the PreToolUse hook. Ends it at once for a plain call, so that Python does not start.
#
# Python leaves two files: `.pass` counts the calls that may still go by before a tip could be
# due, and `.wake` is dated to when it wants to look again, which gives sh a clock.
payload=$(cat)
[ "${HARNEZ_DISABLE-}" = 1 ] && exit 0
case ${HTO:+HTO=}${HARNEZ_TIMEOUT:+HTO=}$payload in
*HTO=* | *HARNEZ_* | *'# harnez'* | *"harnez exec"* | *"harnez rate"* | *"harnez' "* | *'"timeout"'* | *'"run_in_background"'* | *'"Monitor"'*) ;;
*)
  session=${HARNEZ_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/harnez}/sessions/$CLAUDE_CODE_SESSION_ID
  {
    read -r passed allowed <"$session.pass" &&
      [ "$passed" -lt "$allowed" ] &&
      echo "$((passed + 1)) $allowed" >"$session.pass" &&
      [ "$session.wake" -nt "$session.pass" ] &&
      exit 0
  } 2>/dev/null
  ;;
esac
exec <<PAYLOAD
$payload
PAYLOAD
