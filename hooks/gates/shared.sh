# What the hosts' gates share. Each function reads the hook's input from `payload`.

has_marker() {
  case $payload in *HTO=* | *HARNEZ_*=*) ;; *) return 1 ;; esac
}

rates_a_call() {
  case $payload in *"harnez rate"* | *"harnez' rate"*) ;; *) return 1 ;; esac
}

has_transcript() {
  transcript=${payload#*'"transcript_path":"'}
  transcript=${transcript%%\"*}
  [ -f "$transcript" ]
}

# Sets `value` to that of the first key $1, which must be near the payload's start.
read_value() {
  value=${payload#*"\"$1\":\""}
  # The shell's own patterns would take seconds to get past a long output.
  [ "${#value}" -lt 4000 ] || value=$(printf '%.4000s' "$value")
  value=${value%%\"*}
}

# The same for the last key $1, wherever it is.
read_last_value() {
  value=$(printf '%s\n' "$payload" | LC_ALL=C sed "s/.*\"$1\":\"//; s/\".*//")
}

# Tells whether the output, which follows the key $1, could report a failure behind exit status 0.
may_hide_failure() {
  hints='rror|ERR|[Ff]ail|FAIL|fatal|panic|xception|Traceback|ot [Ff]ound|o such|denied|o match|CONFLICT|rejected|[Ee][Xx][Ii][Tt][A-Za-z :=]*[1-9]|issue|problem|not ok|nknown|nrecognized|nvalid|llegal|annot|ould not|eformat|[.]go:|[.]py:|Diff in|No module|too many'
  # This spares most calls the grep, but bash takes quadratic time over it.
  [ "${#payload}" -gt 16000 ] ||
    case ${payload%%"\"$1\":"*} in *[\|\;]* | *'\n'*) ;; *) return 1 ;; esac
  printf '%s\n' "$payload" | LC_ALL=C grep -qE "([|;]|\\\\n).*\"$1\":.*($hints)"
}

# Counts a call of the session $1, and tells whether no tip can be due yet; see agent/tips/pacing.py.
count_quiet_call() {
  case $1 in '' | *[!0-9A-Za-z_-]*) return 1 ;; esac
  session=$store/sessions/$1
  read -r passed allowed <"$session.pass" &&
    [ "$passed" -lt "$allowed" ] &&
    # The line never gets shorter, and truncating a file makes ext4 write it out.
    echo "$((passed + 1)) $allowed" 1<>"$session.pass" &&
    [ "$session.wake" -nt "$session.pass" ]
}

# For a shell call of the session $1 that exited with 0, whose output follows the key $2.
is_quiet_success() {
  ! rates_a_call && ! may_hide_failure "$2" && count_quiet_call "$1"
}

# Tells whether a call of the session $1 has the usual limit, and that is still the one that Python
# saved; see hosts/intents.py.
has_usual_limit() {
  [ -z "${HTO-}${HARNEZ_TIMEOUT-}" ] && ! has_marker || return 1
  saved=$store/sessions/$1.limit input=${payload#*'"tool_input":'}
  while IFS=' ' read -r key value; do
    # In a project that is not recorded, a config's path starts from the working folder.
    case $key in *config*) case $value in [!/]*) value=$folder/$value ;; esac ;; esac
    case $key in
    cwd) case $payload in *"\"cwd\":$value"*) ;; *) return 1 ;; esac ;;
    cwd-sum)
      sum=$value
      read_value cwd
      folder=$value
      [ "$(printf %s "$folder" | cksum)" = "$sum" ] || return 1
      ;;
    config-*)
      stamp=$store/sessions/$1.calls/$key
      [ -e "$value" ] && [ -e "$stamp" ] || return 1
      [ "$value" -nt "$stamp" ] || [ "$value" -ot "$stamp" ] && return 1
      ;;
    no-config) ! [ -e "$value" ] || return 1 ;;
    word) case $input in *"$value"*) return 1 ;; esac ;;
    esac
    true
  done <"$saved"
}

# Sets `harnez_call` to the file that stands for a call from its first hook to its last.
name_call() {
  read_value session_id
  harnez_session=$value
  case $payload in
  *'"tool_use_id":"'*) read_last_value tool_use_id ;;
  *)
    # Without an id a call goes by its command, so the latest call of a command has the file. Its
    # markers are gone by the last hook.
    value=$(printf '%s\n' "$payload" |
      LC_ALL=C sed -E 's/.*"command":"//; s/(HTO|HARNEZ_[A-Z_]+)=[^ ]* //g; s/"[,}].*//' | cksum)
    value=${value%%[!0-9]*}
    ;;
  esac
  harnez_call=$store/sessions/$harnez_session.calls/open-$value
  case $harnez_session$value in '' | *[!0-9A-Za-z_-]*) return 1 ;; esac
}

# Writes this hook's pid to the call's file. It serves as the call's id where the host gives none.
open_call() {
  export harnez_owner=$$
  name_call && (
    umask 077
    [ -d "${harnez_call%/*}" ] || mkdir -p "${harnez_call%/*}"
    has_marker && marked=marked || marked=
    echo "$$ $marked" >"$harnez_call"
  )
}

# Ends the call's watchdog, so that a command which the person has moved to the background goes on.
# Fails if the watchdog has stopped the command: it has then added its message to the file.
close_call() {
  marked=
  name_call && [ -f "$harnez_call" ] || return 0
  { read -r harnez_owner marked; read -r harnez_stopped; } <"$harnez_call"
  export harnez_owner harnez_stopped
  rm -f "$harnez_call"
  [ -z "$harnez_stopped" ]
}

# The gate before a shell call. On a route without a limit, only a marker needs Python.
before() {
  case $route in shell) before_limited_call ;; observe) ! has_marker ;; *) return 1 ;; esac
}

# Starts a watchdog, which looks for the command among the client's processes, and lives for as long
# as the call's file names this hook.
before_limited_call() {
  open_call && case $payload in *'"is_background":true'*) ;; *)
    (
      harnez_watched=$PPID harnez_log=$store/harnez.log HARNEZ_SCRIPT=$payload
      harnez_limit=$store/sessions/$harnez_session.limit
      export harnez_python harnez_entry harnez_host harnez_session harnez_call harnez_watched
      export harnez_log harnez_limit HARNEZ_SCRIPT
      PATH=/bin:$PATH bash -pc 'exec -a harnez "$BASH" -p <"$0"' "$harnez_hooks/watchdog.sh" &
    ) </dev/null >/dev/null 3>&-
    ;;
  esac
  has_usual_limit "$harnez_session"
}

# The gate after a call of a host that loads shim.js, whose history has all of one that went well.
after_shim_call() {
  case $payload in '{"has_passed":true,'*) ;; *) return 1 ;; esac
  read_value session_id
  is_quiet_success "$value" text
}
