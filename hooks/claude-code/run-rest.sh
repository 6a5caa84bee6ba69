# Follows start.sh. It may leave the rest of the client's script in __harnez_rest, which our line
# in that script then runs itself. That has two uses: in bash our lines would otherwise raise the
# line numbers in messages, and the exit statuses of a pipeline can be read only inside the
# client's `eval`. A trace would show the extra `eval`, so a command that starts one is left alone.
case ${__harnez_pending-}:$__harnez_script in
:* | *[!n]'set -'[xv]* | *'set -'[a-zE]x* | *'set -'[a-zE][a-z]x* | *'set -'[a-zE][a-z][a-z]x*) ;;
*xtrace*) ;;
# Two installs each add their lines, and the second copy would run the rest again, without end.
*'; : harnez; }'*'; : harnez; }'*) ;;
*$'; : harnez; }\n'*)
  __harnez_rest=${__harnez_script#*$'; : harnez; }\n'}
  __harnez_rest=${__harnez_rest#$'\n'}
  ;;
esac

# Nothing of ours runs between or inside the steps of a command. One that is a single line with a
# pipe gets one more step at its end, which notes the statuses of its last pipeline. The client's
# own text after it has one `|`, and bash's patterns are slow on more than 9,999 characters.
__harnez_head= __harnez_command= __harnez_step=
case ${__harnez_rest+${#__harnez_rest}:$__harnez_rest} in
[0-9][0-9][0-9][0-9][0-9]*) ;;
*" && eval '"*\|*\|*)
  __harnez_head=${__harnez_rest%"' && pwd -P >| "*}
  __harnez_head=${__harnez_head%"' < /dev/null && pwd -P >| "*}
  __harnez_command=${__harnez_head#*" && eval '"}
  ;;
esac
case $__harnez_command in
"$__harnez_head" | *$'\n'* | *\\) ;;
*\|*)
  __harnez_quote=\'\"\'\"\' __harnez_mark=\'
  # The client writes a quotation mark as '"'"'. With any other, this is not its one word.
  case ${__harnez_command//$__harnez_quote/} in
  *\'*) ;;
  *)
    __harnez_command=${__harnez_command//$__harnez_quote/$__harnez_mark}
    __harnez_step=" ; ( \\builtin set -- ${#__harnez_command} \"\$?\" "
    case ${ZSH_VERSION-} in
    '') __harnez_step=$__harnez_step'"${PIPESTATUS[@]}"' ;;
    *) __harnez_step=$__harnez_step'"${pipestatus[@]}"' ;;
    esac
    __harnez_step=$__harnez_step@@SAVE_STATUSES@@
    # The line must parse with and without that step. A shell parses a line before it runs any of it.
    (\builtin eval "\\builtin return 0; $__harnez_command") >/dev/null 2>&1 &&
      (\builtin eval "\\builtin return 0; $__harnez_command$__harnez_step") >/dev/null 2>&1 ||
      __harnez_step=
    ;;
  esac
  case ${ZSH_VERSION:+zsh} in zsh) [[ -o rcquotes ]] && __harnez_step= ;; esac
  case $__harnez_step in
  ?*) __harnez_rest=$__harnez_head${__harnez_step//$__harnez_mark/$__harnez_quote}${__harnez_rest:${#__harnez_head}} ;;
  esac
  \builtin unset __harnez_quote __harnez_mark
  ;;
esac

# Without harnez the shell would have parsed the rest before the user's aliases were defined.
case ${ZSH_VERSION:+zsh}:${__harnez_step:+step}:${__harnez_rest-} in
zsh::*) \builtin unset __harnez_rest ;;
zsh:*)
  if [[ -o aliases ]]; then
    \builtin unsetopt aliases
    __harnez_rest="\\builtin setopt aliases; $__harnez_rest"
  fi
  ;;
:step:': && '* | ::': && '*)
  if \builtin shopt -q expand_aliases; then
    \builtin shopt -u expand_aliases
    __harnez_rest="\\builtin shopt -s expand_aliases; $__harnez_rest"
  fi
  ;;
esac
case ${__harnez_rest-} in
?*) __harnez_rest="\\builtin unset __harnez_rest __harnez_pending; $__harnez_rest"$'\n\\builtin exit' ;;
esac
\builtin unset __harnez_script __harnez_head __harnez_command __harnez_step
