# The `shell` route. The host's own shell sources a copy of this before each command, after the
# permission check. It starts a watchdog beside the command, and changes nothing that the command
# could rely on: not $!, jobs, the options or the environment.
#
# It has to run in bash 3.2 and later and in zsh, under any aliases, functions and options. So
# each command is `\builtin …`, and `case` stands in for `[`.
case ${HARNEZ_DISABLE-} in 1) \builtin return 0 ;; esac

__harnez_script=${BASH_EXECUTION_STRING:-${ZSH_EXECUTION_STRING-}}
@FIND_SCRIPT@

# The script goes in a variable: arguments would show in `pgrep -f`, and a here-string can be a
# file. The outer subshell keeps the watchdog out of $! and `wait`.
(
  (
    \builtin export HARNEZ_SCRIPT="$__harnez_script"
    \builtin exec /bin/sh @WATCHDOG@ $$
  ) </dev/null >/dev/null 2>&1 &
) 3>&2 2>/dev/null || \builtin true

# At the limit the watchdog ends the command's processes and then sends VTALRM, which nothing else
# uses. The command's own TERM trap runs first. A command that lists its traps gets none of ours.
# bash 3.2 would enter this trap again from the TERM trap, without end, unless it is replaced.
case $__harnez_script in
*'trap -p'* | *trap[\;\|\)\'\`]* | *'trap '[\|\>\&]* | *trap$'\n'*) ;;
*)
  case ${ZSH_VERSION-} in
  '') \builtin trap '{ \builtin trap : VTALRM
        case $(\builtin trap -p TERM) in ?*) \builtin kill -TERM $$ ;; esac; \builtin exit 124; }' VTALRM ;;
  *) \builtin trap '{ \builtin trap; } > >(\command grep -q " TERM\$" && \builtin kill -TERM $$)
        \builtin exit 124' VTALRM ;;
  esac
  ;;
esac
@RUN_REST@
\builtin unset __harnez_script
