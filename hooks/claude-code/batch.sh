# Sourced by the PostToolBatch and UserPromptSubmit hooks. Python is needed only for what no other
# source sees: a call that failed before it ran, Ctrl-B, a session that writes no transcript, the
# statuses that run-rest.sh noted, and a hidden failure that the agent should hear of now.
payload=$(cat)
transcript=${payload#*'"transcript_path":"'}
steps=${HARNEZ_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/harnez}/sessions/${CLAUDE_CODE_SESSION_ID-}

# Sets `noted` to the worst that the shell has reported of a last pipeline: nothing, passed or failed.
read_steps() {
  [ -s "$1" ] || return 0
  while read -r _ statuses; do
    case ${statuses%@*} in *[1-9]*) noted=failed ;; *) noted=${noted:-passed} ;; esac
  done <"$1"
}

needs_python() {
  [ -f "${transcript%%\"*}" ] || return 0
  case $payload in *'"tool_name":"Bash"'*) noted= ;; *) return 1 ;; esac
  read_steps "$steps.steps"
  read_steps "$steps.sandbox-steps"
  [ "$noted" = failed ] || may_hide_failure tool_response && return 0
  # There is nothing to tell the agent, so it need not wait.
  [ -n "$noted" ] || return 1
  harnez hook claude-code --background >/dev/null 2>&1 <<PAYLOAD &
$payload
PAYLOAD
  return 1
} 2>/dev/null

case $payload in
*'<tool_use_error>'* | *'manually backgrounded'*) ;;
*'"tool_calls"'* | *'<task-notification>'*) needs_python || exit 0 ;;
*) exit 0 ;;
esac
exec <<PAYLOAD
$payload
PAYLOAD
