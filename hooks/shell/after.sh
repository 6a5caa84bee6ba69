# Sourced after call.sh by the hook after a shell call, before pass.sh. It ends the call's
# watchdog, so a command that the person has moved to the background goes on.
if [ -f "$harnez_call" ]; then
  # A watchdog that stops the command adds its message to the file.
  { read -r harnez_owner; read -r harnez_stopped && session_id=; } <"$harnez_call"
  export harnez_owner harnez_stopped
  rm -f "$harnez_call"
fi 2>/dev/null
