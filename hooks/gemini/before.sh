# Sourced after call.sh by the BeforeTool hook. A call has no id here, so this hook's pid tells the
# hook after it which markers were its own.
[ "${HARNEZ_DISABLE-}" = 1 ] && exit 0
export harnez_owner=$$
[ -z "$harnez_call" ] || (
  umask 077
  echo $$ >"$harnez_call"
  case $payload in *HTO=* | *HARNEZ_*=*) : >"$harnez_call-marked" ;; esac
) 2>/dev/null
