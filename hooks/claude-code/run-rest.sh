# Our line in the client's script would raise the line numbers in bash's messages. So that line
# itself runs the rest of the script, from __harnez_rest. A trace would show the extra `eval`.
case ${BASH_VERSION:+bash}:$__harnez_script in
*[!n]'set -'[xv]* | *'set -'[a-zE]x* | *'set -'[a-zE][a-z]x* | *'set -'[a-zE][a-z][a-z]x*) ;;
*xtrace* | *trap*DEBUG*) ;;
bash:*$'; : harnez; }\n'*)
  __harnez_rest=${__harnez_script#*$'; : harnez; }\n'}
  __harnez_rest=${__harnez_rest#$'\n'}
  case $__harnez_rest in
  ': && '*)
    # Without harnez this text would have been parsed before the user's aliases were defined.
    if \builtin shopt -q expand_aliases; then
      \builtin shopt -u expand_aliases
      __harnez_rest="\\builtin shopt -s expand_aliases; $__harnez_rest"
    fi
    ;;
  esac
  __harnez_rest="\\builtin unset __harnez_rest; __harnez_ran=1; $__harnez_rest"$'\n\\builtin exit'
  ;;
esac
