# Sourced by the PreToolUse hook, before pass.sh. A call that carries no intent may go by.
payload=$(cat) session_id=
[ "${HARNEZ_DISABLE-}" = 1 ] && exit 0
case ${HTO:+HTO=}${HARNEZ_TIMEOUT:+HTO=}$payload in
*HTO=* | *HARNEZ_* | *'# harnez'* | *"harnez exec"* | *"harnez rate"* | *"harnez' "*) ;;
*'"timeout"'* | *'"run_in_background"'* | *'"Monitor"'*) ;;
*) session_id=${CLAUDE_CODE_SESSION_ID-} ;;
esac
