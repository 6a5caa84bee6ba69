# Sourced after call.sh by the AfterTool hook, before pass.sh. Older versions keep a command only
# as it ran, so Python must put its markers back even if it went well.
[ -f "$harnez_call-marked" ] && rm -f "$harnez_call-marked" && session_id=
