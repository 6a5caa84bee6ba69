# Sourced by the PostToolUse hook, before pass.sh. The transcript has all of a call that went well.
payload=$(cat) session_id=
transcript=${payload#*'"transcript_path":"'}
case $payload in
*'\nExit Code: '[1-9]* | *"harnez rate"* | *"harnez' rate"*) ;;
*) [ -f "${transcript%%\"*}" ] && session_id=${QWEN_CODE_SESSION_ID-} ;;
esac
# Every result has a line "Error: (none)" after the output, so the output is read from its copy.
[ -n "$session_id" ] && may_hide_failure returnDisplay 2>/dev/null && session_id=
# A subagent gets its briefing with its first result.
case $payload in
*'"agent_id":"'*)
  agent=$(printf '%s\n' "$payload" | LC_ALL=C sed 's/.*"agent_id":"//; s/".*//')
  sessions=${HARNEZ_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/harnez}/sessions
  [ -e "$sessions/$session_id.briefed-$agent" ] || session_id=
  ;;
esac
