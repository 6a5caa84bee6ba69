# Sourced by the PostToolBatch and UserPromptSubmit hooks. Python is needed only for what no other
# source sees: a call that failed before it ran, Ctrl-B, and a session that writes no transcript.
payload=$(cat)
transcript=${payload#*'"transcript_path":"'}
case $payload in
*'<tool_use_error>'* | *'manually backgrounded'*) ;;
*'"tool_calls"'* | *'<task-notification>'*) [ -f "${transcript%%\"*}" ] && exit 0 ;;
*) exit 0 ;;
esac
exec <<PAYLOAD
$payload
PAYLOAD
