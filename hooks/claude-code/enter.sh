# The `shell` route. SessionStart writes this, as one line, into the client's env file, which the
# client inlines into each Bash call after the permission check. harnez cuts the line out again
# before it runs the script; where it cannot, HARNEZ_INNER keeps the line from firing twice.
if [ "${HARNEZ_INNER-}" != "$PPID" ] && [ -n "${BASH_EXECUTION_STRING:-${ZSH_EXECUTION_STRING-}}" ] && @IS_INSTALLED@; then
  exec @HARNEZ@ _shell "${BASH:-${ZSH_ARGZERO:-zsh}}" "$-:${BASHOPTS-}" "${BASH_EXECUTION_STRING:-$ZSH_EXECUTION_STRING}";
fi
