# A call has no id here, so its file tells the hook after it which markers were its own.
before_observed_call() {
  open_call
  ! has_marker
}

# The transcript has all of a call that went well, but older versions keep none of its markers.
after() {
  case $payload in *'"tool_name":"run_shell_command"'*) close_call && [ -z "$marked" ] || return 1 ;; esac
  case $payload in
  *'"error":'* | *'\nExit Code: '* | *'\nSignal: '* | *'automatically cancelled'*) return 1 ;;
  *'"tool_name":"run_shell_command"'*) is_quiet_success "${GEMINI_SESSION_ID-}" tool_response ;;
  *'"tool_name":"'*) ;;
  *) return 1 ;;
  esac
}
