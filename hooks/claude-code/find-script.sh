# For a command that mentions pgrep or pkill, the client passes its script in a variable that it
# has unset by now. Linux still has it.
case $__harnez_script in
*'; : harnez; }'*) ;;
*__CLAUDE_CC_COMMAND_TEXT*)
  {
    while IFS= \builtin read -r -d '' __harnez_pair; do
      case $__harnez_pair in __CLAUDE_CC_COMMAND_TEXT=*) __harnez_script=${__harnez_pair#*=} ;; esac
    done </proc/self/environ
  } 2>/dev/null || \builtin true
  \builtin unset __harnez_pair
  ;;
esac
