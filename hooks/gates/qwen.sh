# The transcript has all of a call that went well.
after() {
  [ "$route" != shell ] || close_call || return 1
  case $payload in
  *'\nExit Code: '[1-9]*) return 1 ;;
  *'"agent_id":"'*)
    # A subagent gets its briefing with its first result.
    read_last_value agent_id
    [ -e "$store/sessions/${QWEN_CODE_SESSION_ID-}.calls/briefed-$value" ] || return 1
    ;;
  esac
  # Every result has a line "Error: (none)" after the output, so the output is read from its copy.
  has_transcript && is_quiet_success "${QWEN_CODE_SESSION_ID-}" returnDisplay
}

after_failure() {
  [ "$route" != shell ] || close_call
  return 1
}
