"""The classes of failure, and the phrases by which each is known."""

import re

from harnez.core.phrases import Phrases

# These state a cause, so a line that has one is preferred to other lines. The first class with a
# phrase in the lower-cased line wins, so the specific come first.
# fmt: off
_CAUSES: dict[str, tuple[str, ...]] = {
    "edit_mismatch": (
        "string to replace", "old_string", "has not been read yet", "modified since read",
        "failed to find expected lines", "failed to find context", "patch does not apply",
        "patch failed", "hunk #", "failed to edit", "corrupt patch", "malformed patch",
        "invalid patch", "invalid hunk", "no valid patches",
    ),
    "missing_program": (
        "command not found", "executable file not found", "bad interpreter", "no such tool",
        "not recognized as an internal", "could not determine executable", "failed to spawn",
        "required file not found", "unknown tool", "executable doesn't exist", "not found in path",
        "not found on path",
    ),
    "missing_module": (
        "no module named", "cannot find module", "cannot find package", "module not found",
        "can't locate ", "cannot load such file", "unresolved import", "undeclared crate",
        "can't find crate", "unlinked crate", "no required module provides", "is not in std",
        "cannot open shared object", "cannot find -l", "failed to resolve import",
        "could not find or load main class", "classnotfoundexception", "noclassdeffounderror",
        "cannot find implementation or library stub", "package configuration file",
        ".h: no such file", ".hpp: no such file", ".h' file not found",
    ),
    "permission": (
        "permission denied", "operation not permitted", "eacces", " eperm", "access denied",
        "read-only file system", "unauthorized", "forbidden", "authentication failed",
        "could not read username", "dubious ownership", "haven't granted", "a password is required",
        "externally-managed-environment", "bad credentials", "not logged in", "must be root",
        "error: 401", "error: 403", "http 401", "http 403", "code 401", "code 403",
    ),
    "network": (
        "connection refused", "econnrefused", "econnreset", "connection reset", " enotfound",
        "could not resolve host", "name or service not known", "name resolution", "eai_again",
        "failed to connect", "couldn't connect", "could not connect", "cannot connect",
        "unable to connect", "network is unreachable", "no route to host", "already in use",
        "eaddrinuse", "certificate verify", "ssl certificate", "ssl routines", "fetch failed",
        "returned error:", "http error", "bad gateway", "service unavailable", "empty reply",
        "internal server error", "too many requests", "rate limit",
        "connectionerror", "socket hang up", "status code", "establish a new connection",
        "connection broken", "error 404:", "404 not found",
    ),
    "timeout": ("timed out", "timeouterror", "timeoutexpired", "etimedout", "deadline exceeded"),
    "resource": (
        "no space left", "enospc", "out of memory", "memoryerror", "cannot allocate memory",
        "too many open files", "quota exceeded", "file too large", "is locked", "list too long",
        ".lock': file exists", "could not get lock", "resource busy", "exceeds maximum allowed",
    ),
    "crash": ("segmentation fault", "core dumped", "stack overflow", "bus error", "sigsegv"),
    "dependency": (
        "no matching distribution", "could not find a version", "resolutionimpossible", "eresolve",
        "no matching version", "no matching package", "failed to select a version", "enotcached",
        "conflicting dependencies", "no solution found", "unable to locate package", "lock file",
        "package-lock.json are", "existing package-lock.json",
        "requires a different python", "unsupported engine",
        "is not in this registry", "404  the requested resource",
    ),
    "version_control": (
        "not a git repository", "conflict (", "merge conflict", "[rejected]", "nothing to commit",
        "would be overwritten", "did not match any file", "unknown revision", "no upstream",
        "unmerged", "not something we can merge", "a branch named", "tell me who you are",
        "identity unknown", "does not appear to be a git", "divergent branches", "bad revision",
        "unstaged changes", "no changes added", "nothing added to commit", "bad object", "refspec",
        "invalid reference", "does not have any commits", "no tracking information", "no stash",
        "paths are ignored",
    ),
    "missing_file": (
        "no such file", "enoent", "file does not exist", "file not found", "path does not exist",
        "directory does not exist", "filenotfounderror", "directory not found", "no makefile found",
        "could not find `cargo.toml`", "not a directory", "no file was found", "no matches found",
        "cannot find the path", "cannot find the file", ", needed by '", "to be a python project",
        "' not found.",
    ),
    "usage": (
        "usage:", "unrecognized option", "unrecognized argument", "unknown option", "bad option",
        "invalid option", "illegal option", "unknown flag", "unknown switch", "unexpected argument",
        "no such option", "invalid choice", "arguments are required", "requires an argument",
        "missing operand", "missing argument", "unknown command", "no such command", "is unknown",
        "is not a git command", "missing script", "no rule to make target", "unknown predicate",
        "unrecognized command", "inputvalidationerror", "invalid argument", "invalid params",
        "is a directory", "eisdir", "unknown compiler option", "no tests ran", "no tests found",
        "no test files found", "unbound variable", "flag provided but not defined", "invalid value",
        "invalid requirement", "not found in `markers`", "error: not found:",
    ),
    "syntax_error": (
        "syntaxerror", "syntax error", "indentationerror", "taberror", "parse error", "unmatched",
        "unexpected eof", "bad substitution", "missing separator", "unterminated", "decodeerror",
        "ejsonparse", "parsererror", "scannererror", "failed to parse", "near end of file",
    ),
}
# These are too common to choose a line by. They only class the line that was chosen.
_HINTS: dict[str, tuple[str, ...]] = {
    "edit_mismatch": ("unexpectedly modified",),
    "permission": (
        "need auth", "not trusted", "logged in", "log in", "not have permission", "is expired",
        "has expired", "token expired", "rule violation", "protected branch", "not authorized",
        "not authenticated", "insufficient permission", "invalid api key", "not accessible by",
    ),
    "network": (
        "(http 4", "(http 5", "http 4", "http 5", "graphql: ", "dial tcp", "tls handshake",
        "connection closed",
        "api error", "not connected", "disconnected", "unable to fetch", "failed to fetch",
    ),
    "timeout": ("timeout waiting", "timeout exceeded", "timeout after", "timeout of", " in time"),
    "resource": ("exceeded", "limit reached", "too large", "too long", "quota"),
    "dependency": (
        "go mod tidy", "updates to go.mod", "go.sum", "lockfile", "version solving failed",
        "could not resolve dependencies", "peer dep", "requires go >=", "requires rustc",
        "could not be resolved", "add the dependency",
    ),
    "missing_module": ("find library", 'could not resolve "', "can't resolve '"),
    "version_control": ("uncommitted changes", "could not apply", "remote: error"),
    "compile_error": ("import cycle", "compilation failed", "failed to compile"),
    "missing_file": ("no go files", "main module", "can't cd to", "not open input"),
    "syntax_error": (
        "regex parse", "in a regex", "regular expression", "error parsing", "parsing error",
        "unexpected token", "invalid json", "bad pattern", "bad math", "expecting ",
        "cannot parse", "parser error", "parse failed", "malformed",
    ),
    "runtime_error": (
        "error (at ", "is not a function", "cannot read propert", "uncaught ",
        "runtime error",
    ),
    "lint": ("properly formatted", "not formatted"),
    "conflict": (
        "conflicting", "already", "in use", "not empty", "file exists", "duplicate ", "in progress",
    ),
    "refused": ("refusing to", "not allowed", "blocked"),
    "test_failure": ("coverage failure", "coverage threshold"),
    "usage": (
        "unrecognized", "unknown shorthand", "unknown subcommand", "unknown json field", " arg(s)",
        "no task", "script not found", "not contain recipe", "must be provided", "is required",
        "required flag", "required option", "mutually exclusive", "cannot be used with",
        "none of the others", "validation error", "validation failed", "too many arguments",
        "must specify", "not supported", "unsupported", "invalid ", "must be ", "must use ",
        " deselected", "know how to", "no idea what", "needs an argument", "ambiguous",
        "can only be", "may only be", "please specify", "determine which", "cannot specify",
        "not given", "not a valid", "but got", "incompatible with", "please provide",
    ),
}
# fmt: on
_NOT_FOUND = (
    r"not found|no such |does(?: not|n't) exist|(?:can't|cannot|could ?n[o']t|unable to) find"
    r"|\bno (?:\S+ ){1,4}(?:found|running|matching)\b|\b(?:unknown|undefined|undeclared) \w"
    r"|not defined|not match any|(?:^|: )(?:no \w+|missing) \w|is missing"
)
_VARIABLE = r"\$?\b(?!ERR_)[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b"
_UNSET = r"(?i:not (?:been )?(?:set|configured|provided)|unset|missing|required|must be|empty)\b"
_RUNTIME = (
    r"(?i:node(?:\.?js)?|python|ruby|php|java|jdk|jvm|rustc|go|\.net(?: sdk)?|swift|bash|bun|deno"
    r"|npm|pnpm|yarn|cmake|gradle|maven|xcode|glibc|engine|runtime|version)"
)
# A variable that is not set, a runtime that is too old, and a service that is not ready.
_ENVIRONMENT = (
    rf"\b(?i:missing|please set|must set|need to set|requires?|needs?)"
    rf"\W+(?:\w+\W+){{0,3}}{_VARIABLE}"
    rf"|{_VARIABLE}\W+(?:\w+\W+){{0,3}}{_UNSET}|KeyError: '{_VARIABLE}'"
    rf"|(?i:\benv(?:ironment)? var\w*\W+(?:\S+ ){{0,3}}(?:{_UNSET}|not (?:found|defined|present)))"
    r"|(?i:\b(?:missing|undefined) (?:\w+ )?env(?:ironment)? var)"
    rf"|\b(?i:requires?|needs?|minimum|at least)\W+(?:\w+\W+){{0,2}}{_RUNTIME}\W+v?\d"
    rf"|\b{_RUNTIME}\W+v?\d[\d.x]*"
    r"(?:\+| or (?:higher|later|newer|above)| is (?:required|not supp))"
    r"|(?i:\btoo old\b|unsupportedclassversion|class file (?:major )?version|target release"
    r"|does not support targeting|engine \S+ is incompatible"
    r"|unsupported (?:\w+ ){0,2}version|\bversion\b.*\d.* (?:but .*\brequires"
    r"|is not in the allowed range)|migrations are pending|(?:pending|unapplied) migration"
    r"|valid docker environment)"
)
_MODULE = r"(?:module|package|library|plugin|gem|dependency)"
_MISSING_MODULE = (
    rf"\b{_MODULE} \S+ (?:is |was )?not (?:found|installed)|\b{_MODULE} (?:is )?not installed"
    rf"|(?:find|load|no) {_MODULE} (?:called |named )?['\"\u2018`]"
)
GOES_ON_WITHOUT = (
    r"(?i)(?<![\w-])(?:disabl|skip|fall(?:ing|s)? back|default(?:ing|s) to|using default|optional)"
)
_STATUS = r"(?i)(?:\berror|\bstatus|\bfailed to \w+|://\S+):? \(?([45]\d\d)\b"
_EXCEPTION = r"[a-z](?:Error|Exception)\b|is not defined$"

CLASSES = (
    *_CAUSES,
    *("test_failure", "compile_error", "lint", "runtime_error", "not_found"),
    *("environment", "conflict", "refused", "other"),
)

_CLASS_OF_CAUSE = {phrase: name for name, phrases in _CAUSES.items() for phrase in phrases}
_CLASS_OF_HINT = {phrase: name for name, phrases in _HINTS.items() for phrase in phrases}
_CAUSE_PHRASES = Phrases(_CLASS_OF_CAUSE)
_HINT_PHRASES = Phrases(_CLASS_OF_HINT)


def class_by_cause(text: str) -> str | None:
    """Return the class of a text that states a known cause."""
    found = _CAUSE_PHRASES.found_in(text.lower())
    if found:
        return _CLASS_OF_CAUSE[found[0]]
    lacks_a_module = re.search(_MISSING_MODULE, text.lower())
    if not (lacks_a_module or re.search(_ENVIRONMENT, text)) or re.search(GOES_ON_WITHOUT, text):
        return None
    return "missing_module" if lacks_a_module else "environment"


def class_by_hint(line: str) -> str | None:
    """Return the likely class of an error line that states no known cause."""
    lower = line.lower()
    if status := re.search(_STATUS, line):
        return "permission" if status[1] in ("401", "403") else "network"
    if found := _HINT_PHRASES.found_in(lower):
        return _CLASS_OF_HINT[found[0]]
    if re.search(_NOT_FOUND, lower) and not lower.endswith("is not defined"):
        return "not_found"
    return "runtime_error" if re.search(_EXCEPTION, line) else None
