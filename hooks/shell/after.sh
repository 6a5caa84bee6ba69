# Sourced after call.sh by the hook after a shell call, before pass.sh. It ends the call's
# watchdog, so a command that the person has moved to the background goes on.
if [ -f "$harnez_call" ]; then
  read -r harnez_said <"$harnez_call"
  rm -f "$harnez_call"
  # A watchdog that stops the command leaves its message there.
  case $harnez_said in harnez*) export HARNEZ_STOPPED="$harnez_said" && session_id= ;; esac
fi 2>/dev/null
