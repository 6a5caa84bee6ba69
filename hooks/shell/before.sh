# Sourced after call.sh by the hook before a shell call. It starts a watchdog, which looks for the
# command among the client's processes, and lives for as long as the call's file names this hook.
[ "${HARNEZ_DISABLE-}" = 1 ] && exit 0
export harnez_owner=$$
[ -n "$harnez_call" ] && [ -x "$harnez_python" ] && (
  umask 077
  [ -d "$harnez_store/sessions" ] || mkdir -p "$harnez_store/sessions"
  echo $$ >"$harnez_call" || exit
  case $payload in *'"is_background":true'*) exit ;; esac
  harnez_log=$harnez_store/harnez.log HARNEZ_SCRIPT=$payload
  export harnez_python harnez_entry harnez_host harnez_session harnez_call harnez_log HARNEZ_SCRIPT
  export harnez_watched="$PPID"
  PATH=/bin:$PATH bash -pc 'exec -a harnez "$BASH" -p <"$0"' "$harnez_watchdog" &
) </dev/null >/dev/null 2>&1 3>&-
. "${harnez_watchdog%/*}/usual-limit.sh"
has_usual_limit "$harnez_store/sessions/$harnez_session.limit" && exit 0
exec <<PAYLOAD
$payload
PAYLOAD
