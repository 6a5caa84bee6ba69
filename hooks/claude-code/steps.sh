# Note the exit status of each step of a command such as `pytest | tail`, as one line of numbers:
# the shell's kind, the command's length, and what `harnez/shell/reported.py` describes.
#
# A command is left alone if it has one step, could notice, or could loop.
__harnez_is_watchable() {
  case ${#__harnez_script} in ??????* | [2-9]????) \builtin return 1 ;; esac
  __harnez_head=${__harnez_script%"' && pwd -P >| "*}
  __harnez_head=${__harnez_head%"' < /dev/null && pwd -P >| "*}
  __harnez_command=${__harnez_head#*"; : harnez; }"*" && eval '"}
  case $__harnez_command in
  "$__harnez_head" | *trap* | *eval* | *STATUS* | *pipestatus* | *BASH_* | *set\ [-+]* | *setopt*) ;;
  *shopt* | *declare* | *typeset* | *compgen* | *\\ | *[\;$'\n']*do[\ $'\n']*done*) ;;
  *[\|\;$'\n']*)
    # The client writes a quotation mark as '"'"'. With any other, this is not its one word.
    case ${__harnez_command//$__harnez_quote/} in *\'*) \builtin return 1 ;; esac
    __harnez_command=${__harnez_command//$__harnez_quote/$__harnez_mark}
    __harnez_length=${#__harnez_command} __harnez_seen=
    \builtin return 0
    ;;
  esac
  \builtin return 1
}

# A sandbox may refuse the store, and then leaves the client's own temporary folder open.
__harnez_save() {
  \builtin printf '%s\n' "$1 $__harnez_length$__harnez_seen" >>@@STEPS@@ || (
    \builtin umask 077
    \command mkdir -p @@SANDBOX_FOLDER@@ &&
      \builtin printf '%s\n' "$1 $__harnez_length$__harnez_seen" >>@@SANDBOX_STEPS@@
  )
}

# The last argument of each of these is $_, which a trap would otherwise change.
__harnez_note() {
  __harnez_seen="$__harnez_seen $1"
  while case $# in [0-2]) \builtin false ;; esac; do
    \builtin shift
    __harnez_seen="$__harnez_seen,$1"
  done
}

__harnez_quote=\'\"\'\"\' __harnez_mark=\'
case ${ZSH_VERSION:+zsh}${BASH_VERSION-}:${__harnez_rest:+rest} in
# Before 4.4, bash's trap overwrites PIPESTATUS.
4.4*:rest | [5-9].*:rest)
  # Our line after the command must not change how a syntax error is reported. -n runs nothing.
  if __harnez_is_watchable && case $(
    \builtin eval $'\\builtin set -n\n'"$__harnez_command" 2>&1 || \builtin echo bad
  ) in ?*) \builtin false ;; esac; then
    __harnez_start() {
      \builtin trap '{ __harnez_note "${PIPESTATUS[@]}" "$_"; } 2>/dev/null' DEBUG
    }
    # `eval` would reset PIPESTATUS, so the last step is read inside it.
    __harnez_end() {
      case $1 in 0 | 1) __harnez_save bash ;; esac
      \builtin return "$1"
    }
    __harnez_word="eval '${__harnez_head#*"; : harnez; }"*" && eval '"}'"
    __harnez_last=$'\n{ __harnez_end "$?"; } 2>/dev/null'
    __harnez_rest=${__harnez_rest%%" && $__harnez_word"*}" && __harnez_start \"\$_\" && $__harnez_word\"\$__harnez_last\""${__harnez_rest#*" && $__harnez_word"}
  fi
  ;;
zsh*)
  if __harnez_is_watchable; then
    \builtin unsetopt debug_before_cmd
    __harnez_after_list() {
      case $1:$__harnez_seen in
      cmdarg:eval:trap:*) \builtin shift && __harnez_note "$@" ;;
      cmdarg:trap:?*) __harnez_save zsh; __harnez_seen= ;;
      esac
    }
    \builtin trap '{ __harnez_after_list "$ZSH_EVAL_CONTEXT" "${pipestatus[@]}" "$_"; } 2>/dev/null' DEBUG
  fi
  ;;
esac
\builtin unset __harnez_head __harnez_command __harnez_word __harnez_quote __harnez_mark
