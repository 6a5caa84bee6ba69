# Sourced after call.sh on the `observe` route. A call has no id here, so this hook's pid tells
# the hook after it which markers were its own.
export harnez_owner=$$
[ -z "$harnez_call" ] || (umask 077 && echo $$ >"$harnez_call") 2>/dev/null
