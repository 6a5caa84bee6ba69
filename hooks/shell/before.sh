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
  exec /bin/sh "$harnez_watchdog" "$PPID" &
) </dev/null >/dev/null 2>&1 3>&-
# Only a marker needs Python before the call.
case $payload in *HTO=* | *HARNEZ_*=*) ;; *) exit 0 ;; esac
exec <<PAYLOAD
$payload
PAYLOAD
