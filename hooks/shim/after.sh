# Sourced after a shim's call, before pass.sh. The history has all of a call that went well.
payload=$(cat) session_id=
case $payload in
*"harnez rate"* | *"harnez' rate"*) ;;
'{"has_passed":true,"session_id":"'*)
  session_id=$(printf '%.200s' "$payload")
  session_id=${session_id#*'"session_id":"'}
  session_id=${session_id%%'"'*}
  ;;
esac
[ -n "$session_id" ] && may_hide_failure text 2>/dev/null && session_id=
