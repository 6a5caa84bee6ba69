# Sourced by the PostToolBatch hook. Only a call that failed before it ran needs Python.
payload=$(cat)
case $payload in
*'<tool_use_error>'*) ;;
*) exit 0 ;;
esac
exec <<PAYLOAD
$payload
PAYLOAD
