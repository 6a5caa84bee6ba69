"""The errors of `apply_patch`, a tool of both Codex and Copilot, quote the file. Drop that."""

_LINES_FOLLOW = "Failed to find expected lines"
_AROUND_A_LINE = (
    ("Failed to find context '", "' in "),
    ("'", "' is not a valid hunk header"),
    ("Unexpected line found in update hunk: '", "'. Every line"),
    ("context marker, got: '", "'"),
)


def without_file_lines(error: str) -> str:
    first = error.partition("\n")[0]
    if _LINES_FOLLOW in first:
        return first
    for opening, closing in _AROUND_A_LINE:
        before, _, rest = first.partition(opening)
        if closing in rest:
            return f"{before}{opening}…{closing}{rest.rpartition(closing)[2]}"
    return error
