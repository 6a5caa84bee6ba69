"""Read the input and the errors of `apply_patch`, a tool of both Codex and Copilot."""

_FILE_HEADERS = ("*** Update File: ", "*** Add File: ", "*** Delete File: ")
_LINES_FOLLOW = "Failed to find expected lines"
_AROUND_A_LINE = (
    ("Failed to find context '", "' in "),
    ("'", "' is not a valid hunk header"),
    ("Unexpected line found in update hunk: '", "'. Every line"),
    ("context marker, got: '", "'"),
)


def first_file(patch: object) -> str | None:
    if not isinstance(patch, str):
        return None
    for line in map(str.strip, patch.split("\n", 10)[:10]):
        if line.startswith(_FILE_HEADERS):
            return line.partition(": ")[2]
    return None


def without_file_lines(error: str) -> str:
    """An error may quote the file, whose content is never stored."""
    first = error.partition("\n")[0]
    if _LINES_FOLLOW in first:
        return first
    for opening, closing in _AROUND_A_LINE:
        before, _, rest = first.partition(opening)
        if closing in rest:
            return f"{before}{opening}…{closing}{rest.rpartition(closing)[2]}"
    return error
