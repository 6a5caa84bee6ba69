# Sourced before a shell call on the `observe` route. Only a command with a marker needs Python,
# which takes it out so that the host's rules judge the command itself.
[ -n "${payload-}" ] || payload=$(cat)
case $payload in *HTO=* | *HARNEZ_*=*) ;; *) exit 0 ;; esac
exec <<PAYLOAD
$payload
PAYLOAD
