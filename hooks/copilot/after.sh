# Sourced by the postToolUse hook, before pass.sh. The transcript has all of a call that went well.
payload=$(cat) session_id=
case $payload in
*' with exit code '[1-9]* | *"harnez rate"* | *"harnez' rate"*) ;;
'{"sessionId":"'*'"toolName":"bash"'*)
  session_id=$(printf '%.100s' "$payload")
  session_id=${session_id#*'":"'}
  session_id=${session_id%%'"'*}
  ;;
*'"toolName":"'*) exit 0 ;;
esac
[ -n "$session_id" ] && may_hide_failure toolResult 2>/dev/null && session_id=
