# Sourced by the PreToolUse hook, between usual-limit.sh and pass.sh.
# A plain call needs no Python: its limit is the
# usual one, which this writes to the journal from the `.limit` file that Python left.
payload=$(cat) session_id=
[ "${HARNEZ_DISABLE-}" = 1 ] && exit 0

is_plain_call() {
  case $payload in
  *"harnez exec"* | *"harnez rate"* | *"harnez' "*) return 1 ;;
  *'"timeout"'* | *'"run_in_background"'* | *'"Monitor"'*) return 1 ;;
  esac
  # Where the client writes no transcript, only Python can record the call.
  transcript=${payload#*'"transcript_path":"'}
  [ -f "${transcript%%\"*}" ] || return 1
  call=${payload##*'"tool_use_id":"'}
  call=${call%%\"*}
  case $call in '' | *[!0-9A-Za-z_-]*) return 1 ;; esac
  has_usual_limit "$1" || return 1
  [ -z "$journal" ] ||
    { umask 077; printf '\n{"id":"%s","host_call_id":"%s",%s\n' "$call" "$call" "$event" >>"$journal"; }
}

sessions=${HARNEZ_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/harnez}/sessions
is_plain_call "$sessions/${CLAUDE_CODE_SESSION_ID-}.limit" 2>/dev/null &&
  session_id=$CLAUDE_CODE_SESSION_ID
