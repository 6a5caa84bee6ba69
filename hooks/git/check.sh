# `harnez uninstall git` removes these lines.
harnez_program=@PROGRAM@
[ -x "$harnez_program" ] || harnez_program=$(command -v harnez) || :
if [ -n "$harnez_program" ]; then
  "$harnez_program" check @ARGUMENTS@ >/dev/null || exit
else
  echo "$0:harnez — harnez is gone, so nothing was checked. Install it again, or delete its lines from this hook. [harnez]" >&2
fi
