"""The class of a line that version 1 has no class for."""

import re

from harnez.core.phrases import Phrases
from harnez.failures.signatures.v1 import classes as v1

# The first class with a phrase in the lower-cased line wins.
# fmt: off
PHRASES: dict[str, tuple[str, ...]] = {
    "edit_mismatch": ("unexpectedly modified",),
    "permission": (
        "need auth", "not trusted", "logged in", "log in", "not have permission", "is expired",
        "has expired", "token expired", "rule violation", "protected branch", "not authorized",
        "not authenticated", "insufficient permission", "invalid api key", "not accessible by",
    ),
    "network": ("(http 4", "(http 5", "http 4", "http 5", "graphql: ", "dial tcp", "tls handshake"),
    "timeout": ("timeout waiting", "timeout exceeded", "timeout after", "timeout of"),
    "dependency": (
        "go mod tidy", "updates to go.mod", "go.sum", "lockfile", "version solving failed",
        "could not resolve dependencies", "peer dep", "requires go >=", "requires rustc",
        "could not be resolved", "add the dependency",
    ),
    "missing_module": ("find library", 'could not resolve "', "can't resolve '"),
    "version_control": ("uncommitted changes", "could not apply", "remote: error"),
    "compile_error": ("import cycle", "compilation failed", "failed to compile"),
    "missing_file": ("no go files", "cannot find main module", "can't cd to", "not open input"),
    "syntax_error": (
        "regex parse", "in a regex", "regular expression", "error parsing", "parsing error",
        "unexpected token", "invalid json", "bad pattern", "bad math", "expecting ",
        "cannot parse", "parse failed", "malformed",
    ),
    "runtime_error": (
        "error (at ", "is not a function", "cannot read propert", "uncaught ",
        "runtime error",
    ),
    "test_failure": ("coverage failure", "coverage threshold"),
    "usage": (
        "unrecognized", "unknown shorthand", "unknown subcommand", "unknown json field", " arg(s)",
        "no task", "script not found", "not contain recipe", "must be provided", "is required",
        "required flag", "required option", "mutually exclusive", "cannot be used with",
        "none of the others", "validation error", "validation failed", "too many arguments",
        "must specify", "not supported", "unsupported", "invalid ", "must be ", "must use ",
        " deselected", "know how to", "no idea what", "needs an argument", "ambiguous",
        "can only be", "may only be", "please specify", "determine which",
    ),
}
# fmt: on
_NOT_FOUND = (
    r"not found|no such |does(?: not|n't) exist|(?:can't|cannot|could ?n[o']t|unable to) find"
    r"|\bno (?:\S+ ){1,4}(?:found|running|matching)\b|\b(?:unknown|undefined) \w|not defined"
    r"|not match any|(?:^|: )(?:no \w+|missing) \w|is missing"
)
_EXCEPTION = r"[a-z](?:Error|Exception)\b|is not defined$"

CLASSES = (*v1.CLASSES[:-1], "not_found", "other")

_CLASS_OF = {phrase: name for name, phrases in PHRASES.items() for phrase in phrases}
_PHRASES = Phrases(_CLASS_OF)


def classify(line: str) -> str | None:
    lower = line.lower()
    if found := _PHRASES.found_in(lower):
        return _CLASS_OF[found[0]]
    if re.search(_NOT_FOUND, lower) and not lower.endswith("is not defined"):
        return "not_found"
    return "runtime_error" if re.search(_EXCEPTION, line) else None
