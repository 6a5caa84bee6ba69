# Replaces the one in shared.sh, since here the command's own shell starts the watchdog. A plain
# call needs no Python before it, as its limit is the usual one.
before_limited_call() {
  case $payload in
  *"harnez exec"* | *"harnez rate"* | *"harnez' "*) return 1 ;;
  *'"timeout"'* | *'"run_in_background"'* | *'"Monitor"'*) return 1 ;;
  esac
  # Where the client writes no transcript, only Python can record the call.
  has_transcript && has_usual_limit "${CLAUDE_CODE_SESSION_ID-}" &&
    count_quiet_call "$CLAUDE_CODE_SESSION_ID"
}

# The other routes see a call before it runs. The plugin may have this hook for another project.
after_success() {
  [ "$route" != observe ]
}

# After a batch of calls, or a prompt, Python is needed only for what no other source sees: a call
# that failed before it ran, Ctrl-B, a session that writes no transcript, the statuses that
# run-rest.sh noted, and a hidden failure that the agent should hear of now.
after() {
  case $payload in
  *'<tool_use_error>'* | *'manually backgrounded'*) return 1 ;;
  *'"tool_calls"'* | *'<task-notification>'*) has_transcript || return 1 ;;
  *) return 0 ;;
  esac
  case $payload in *'"tool_name":"Bash"'*) noted= ;; *) return 0 ;; esac
  for steps in "$store/sessions/${CLAUDE_CODE_SESSION_ID-}".steps \
    "$store/sessions/${CLAUDE_CODE_SESSION_ID-}".sandbox-steps; do
    [ -s "$steps" ] || continue
    while read -r _ noted; do
      case ${noted%@*} in *[1-9]*) return 1 ;; esac
    done <"$steps"
    noted=passed
  done
  may_hide_failure tool_response && return 1
  # There is nothing to tell the agent, so it need not wait.
  if [ -n "$noted" ]; then
    (printf '%s\n' "$payload" | run_python --background) >/dev/null &
  fi
}
