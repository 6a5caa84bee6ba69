"""Commands that fail on purpose, from which the corpus of failure signatures is made."""

from typing import NamedTuple


class Fault(NamedTuple):
    """Every run of one script is the same fault; two scripts are two faults, but for `same_as`.

    A script runs in bash, in an empty folder. These differ from run to run: the folder, `$F` (a
    file's stem), `$D` (a relative folder), `$N` and `$M` (numbers), `$ID` (hex), `$UUID`, `$CLOSED`
    (a loopback port that refuses), `$WEB` (a loopback server that answers /404/x with 404) and
    `$V` (`-v` or nothing). `w FILE LINE…` writes a file after some blank lines; `repo` makes a git
    repository with one commit and `crate` a Rust package; `py` runs Python from a file.
    """

    program: str
    failure_class: str
    script: str
    same_as: str | None = None
    """For one fault that several programs meet: its name."""
