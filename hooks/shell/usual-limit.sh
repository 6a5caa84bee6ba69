# Tells whether the call in `payload` has the usual limit, and that is still the one that Python
# saved. $1 is the session's `.limit` file; see harnez/hosts/start_limits.py.
has_usual_limit() {
  case ${HTO:+HTO=}${HARNEZ_TIMEOUT:+HTO=}$payload in *HTO=* | *HARNEZ_*) return 1 ;; esac
  input=${payload#*'"tool_input":'} journal= event=
  while IFS=' ' read -r key value; do
    case $key in
    cwd) case $payload in *"\"cwd\":$value"*) ;; *) return 1 ;; esac ;;
    config) [ -e "$value" ] && ! [ "$value" -nt "$1" ] || return 1 ;;
    no-config) ! [ -e "$value" ] || return 1 ;;
    word) case $input in *"$value"*) return 1 ;; esac ;;
    journal) journal=$value ;;
    event) event=$value ;;
    esac
  done <"$1"
} 2>/dev/null
