# Only the transcript says how a command ended.
after() {
  [ "$route" != shell ] || close_call || return 1
  read_value transcript_path
  transcript=$value
  read_last_value tool_use_id
  tail -n 8 "$transcript" | grep -q '"id":"'"$value"'".*"exit_code":0,' || return 1
  read_value session_id
  is_quiet_success "$value" tool_response
}
