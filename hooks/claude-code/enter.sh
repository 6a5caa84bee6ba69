# The `shell` route. SessionStart writes this, as one line, into the client's env file, which the
# client inlines into each Bash call after the permission check. harnez cuts the line out again
# before it runs the script; where it cannot, HARNEZ_INNER keeps the line from firing twice.
#
# The shell is replaced only when its whole script is at hand, which the script shows by holding
# this very line. For a command that mentions pgrep or pkill, the client passes the script in a
# variable that it has unset by now; Linux still has it.
if [ "${HARNEZ_INNER-}" != "$PPID" ] && @IS_INSTALLED@; then
  case ${BASH_EXECUTION_STRING:-${ZSH_EXECUTION_STRING-}} in
  *harnez-begin*) ;;
  *__CLAUDE_CC_COMMAND_TEXT*)
    [ -r /proc/self/environ ] && while IFS= builtin read -r -d '' harnez_pair; do
      case $harnez_pair in __CLAUDE_CC_COMMAND_TEXT=*harnez-begin*) export "$harnez_pair";; esac;
    done </proc/self/environ; unset harnez_pair;;
  esac;
  case ${BASH_EXECUTION_STRING:-${ZSH_EXECUTION_STRING-}}${__CLAUDE_CC_COMMAND_TEXT-} in *harnez-begin*)
    exec @HARNEZ@ _shell "${BASH:-${ZSH_ARGZERO:-zsh}}" "$-:${BASHOPTS-}" "${BASH_EXECUTION_STRING:-${ZSH_EXECUTION_STRING-}}";;
  esac;
fi
