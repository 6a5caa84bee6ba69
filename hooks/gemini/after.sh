# Sourced by the AfterTool hook, before pass.sh. The transcript has all of a call that went well.
payload=$(cat) session_id=
case $payload in
*'"error":'* | *'\nExit Code: '* | *'\nSignal: '* | *'automatically cancelled'*) ;;
*"harnez rate"* | *"harnez' rate"*) ;;
*'"tool_name":"run_shell_command"'*) session_id=${GEMINI_SESSION_ID-} ;;
*'"tool_name":"'*) exit 0 ;;
esac
[ -n "$session_id" ] && may_hide_failure tool_response 2>/dev/null && session_id=
