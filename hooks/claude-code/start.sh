# The `shell` route. The client's own shell sources a copy of this before each command, after the
# permission check. It starts a watchdog beside the command, and changes nothing that the command
# could rely on: not $!, jobs, the options or the environment. It defines no function, and each of
# its variables is gone before the command starts, since `set -a` would hand them to every child.
#
# It has to run in bash 3.2 and later and in zsh, under any aliases, functions and options. So
# each command is `\builtin …`, and `case` stands in for `[`.
case ${HARNEZ_DISABLE-} in 1) \builtin return 0 ;; esac

# For a command that mentions pgrep or pkill, the client passes its script in a variable that it
# has unset by now. Linux still has it.
__harnez_script=${BASH_EXECUTION_STRING:-${ZSH_EXECUTION_STRING-}}
case $__harnez_script in
*'; : harnez; }'*) ;;
*__CLAUDE_CC_COMMAND_TEXT*)
  {
    while IFS= \builtin read -r -d '' __harnez_pair; do
      case $__harnez_pair in __CLAUDE_CC_COMMAND_TEXT=*) __harnez_script=${__harnez_pair#*=} ;; esac
    done </proc/self/environ
  } 2>/dev/null
  \builtin unset __harnez_pair
  ;;
esac

# The watchdog's only argument is its name, so that `pgrep -f` finds no word of the command or of
# a path in it. The outer subshell keeps it out of $! and `wait`, and shields it from a
# `kill 0` that comes before it has started. Without POSIX_TRAPS, zsh would stop ignoring those
# signals in the inner subshell.
(
  case ${ZSH_VERSION-} in ?*) \builtin setopt posix_traps ;; esac
  \builtin trap '' HUP INT QUIT TERM
  (
    \builtin export HARNEZ_SCRIPT="$__harnez_script" harnez_watched=$$
    # This spares the new bash the loading of a locale. A user's own LC_ALL may be read-only.
    case ${LC_ALL+set} in '') \builtin export LC_ALL=C harnez_locale= ;; esac
    \builtin exec -a harnez @@BASH@@ -p
  ) <@@WATCHDOG@@ >/dev/null 2>&1 &
) 3>&2 2>/dev/null

# At the limit the watchdog ends the command's processes and then sends VTALRM, which nothing else
# uses. The command's own TERM and EXIT traps run in a subshell, where their `exit 0` cannot make a
# success of it. A command that lists its traps gets none of ours.
case $__harnez_script in
*'trap -p'* | *trap[\;\|\)\'\`]* | *'trap '[\|\>\&]* | *trap$'\n'*) ;;
*)
  __harnez_trap='( \builtin eval "$__harnez_trap"; case $__harnez_trap in *TERM*) /bin/sh -c "kill -TERM \$PPID"; \builtin :;; esac; \builtin exit 124 ) || \builtin :'
  case ${ZSH_VERSION-} in
  '') \builtin trap '{ __harnez_trap=$(\builtin trap -p TERM EXIT); \builtin trap : VTALRM TERM; \builtin trap - EXIT; '"$__harnez_trap"'; \builtin exit 124; }' VTALRM ;;
  *) \builtin trap '{ \builtin trap; } > >(__harnez_trap=$(\command cat); '"$__harnez_trap"'); \builtin trap - EXIT; \builtin exit 124' VTALRM ;;
  esac
  \builtin unset __harnez_trap
  ;;
esac
