# Sourced by the PostToolUse hook, before pass.sh. Only the transcript says how a command ended.
payload=$(cat) session_id=
case $payload in
*"harnez rate"* | *"harnez' rate"*) ;;
'{"session_id":"'*'"transcript_path":"'*'"tool_use_id":"'*)
  transcript=$(printf '%.4000s' "$payload") call=${payload##*'"tool_use_id":"'}
  first=${transcript#*'":"'} transcript=${transcript#*'"transcript_path":"'}
  first=${first%%\"*} transcript=${transcript%%\"*} call=${call%%\"*}
  tail -n 8 "$transcript" 2>/dev/null | grep -q '"id":"'"$call"'".*"exit_code":0,' && session_id=$first
  ;;
esac
[ -n "$session_id" ] && may_hide_failure tool_response 2>/dev/null && session_id=
