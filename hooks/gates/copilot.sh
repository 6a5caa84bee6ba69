# The transcript has all of a call that went well.
after() {
  case $payload in
  *' with exit code '[1-9]*) return 1 ;;
  '{"sessionId":"'*'"toolName":"bash"'*) read_value sessionId && is_quiet_success "$value" toolResult ;;
  *'"toolName":"'*) ! rates_a_call ;;
  *) return 1 ;;
  esac
}
