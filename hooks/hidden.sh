# Sourced before a host's own gate. It spares Python the calls whose output cannot report a failure.
failure_hints='rror|ERR|[Ff]ail|FAIL|fatal|panic|xception|Traceback|ot [Ff]ound|o such|denied|o match|CONFLICT|rejected|[Ee][Xx][Ii][Tt][A-Za-z :=]*[1-9]|issue|problem|not ok|nknown|nrecognized|nvalid|llegal|annot|ould not|eformat|[.]go:|[.]py:|Diff in|No module|too many'

# $1 is the key in `payload` after which the output comes.
may_hide_failure() {
  # This spares most calls the grep, but bash takes quadratic time over it.
  [ "${#payload}" -gt 16000 ] ||
    case ${payload%%"\"$1\":"*} in *[\|\;]* | *'\n'*) ;; *) return 1 ;; esac
  printf '%s\n' "$payload" | LC_ALL=C grep -qE "([|;]|\\\\n).*\"$1\":.*($failure_hints)"
}
