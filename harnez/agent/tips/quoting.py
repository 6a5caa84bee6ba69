"""After zsh has refused a word, give the agent its command with that word quoted."""

import re

from harnez.agent.tips.failure import Failure
from harnez.agent.tips.whole_command import whole_command
from harnez.failures.invocations import WORD, invocations_in

# zsh names a word of `=` signs without the first.
_REFUSAL = r"(?m)^(?:zsh|\(eval\))(?::\d+)?: (?:no matches found: (\S+)|(=+) not found)\s*$"
# Quotes around such a word take nothing from it but its meaning as a glob.
_BARE = r"[\w*?\[\]=./:,@%+-]+"
# An option's value, a URL with a query, or a row of `=` signs.
_NOT_FOR_THE_SHELL = r"--?\w[\w-]*=.*[*?\[].*|\w+://.*[?\[].*|[^*?]*\?[\w\[\].-]+=.*|==+"
# `app/[id]/page.tsx` or `shop[dev]`, but not the range in `log[0-9]`.
_NAME_IN_BRACKETS = r"(?!.*\[(?:\w-\w)+\])[^*?]*\[[A-Za-z.][\w.,-]+\][^*?]*"
_FIND_PATTERNS = ("-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex")
_PATTERN_OPTIONS = ("--include", "--exclude", "--exclude-dir", "--glob")


def quoting_tip(failure: Failure) -> str | None:
    """Return the tip, where quoting is plainly the cure. It is not for `ls *.go`."""
    call, seen = failure.call, failure.seen
    if not (call.signature_text or "").startswith("zsh: "):
        return None
    if not (found := re.search(_REFUSAL, seen.get("error") or seen.get("output") or "")):
        return None
    refused, command = found[1] or f"={found[2]}", call.command or ""
    runs = invocations_in(command, call.cwd)
    holding = [run for run in runs if refused in WORD.findall(run.step.command.text)]
    # An `&` in a URL has cut the word short.
    if len(holding) != 1 or re.search(r"\?\S*&", command):
        return None
    (run,) = holding
    fixed = _with_quotes(run.step.command.text, run.program, refused)
    if not (fixed and (whole := whole_command(failure, run, fixed))):
        return None
    return f"zsh needs quotes around {refused} here. Run this instead: {whole}"


def _with_quotes(text: str, program: str, refused: str) -> str | None:
    """Quote the refused word of a simple command, and those that zsh would refuse next."""
    if "$(" in text or text.startswith("[["):  # Their words follow other rules.
        return None
    options = _FIND_PATTERNS if program == "find" else _PATTERN_OPTIONS
    previous = ""

    def quote(found: re.Match[str]) -> str:
        nonlocal previous
        word = found[0]
        needs_quotes = (
            re.fullmatch(_NOT_FOR_THE_SHELL, word)
            or (previous in options and re.search(r"[*?\[]", word))
            or (word == refused and re.fullmatch(_NAME_IN_BRACKETS, word))
        )
        previous = word
        return f"'{word}'" if needs_quotes and re.fullmatch(_BARE, word) else word

    fixed = WORD.sub(quote, text)
    return None if refused in WORD.findall(fixed) else fixed
