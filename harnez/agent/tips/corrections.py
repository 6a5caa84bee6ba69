"""Tell the agent what cures a failure, where that is safe as its whole command, corrected.

The cure is a fix that worked before, or quotes around a word that zsh has refused.
"""

import re

from harnez.advice import recall_file
from harnez.agent.tips.failure import Failure
from harnez.core.text import printable
from harnez.failures.fix_wording import fix_sentence, is_allowed_for, short_form, with_fix
from harnez.failures.invocations import WORD, Invocation, invocation_of_task, invocations_in
from harnez.runner.limits import TIMEOUT_SIGN
from harnez.shell.safe_fixes import Fix

_MAX_COMMAND_CHARS = 400
_ONLY_PREPARE = ("cd", "export", "source", ".")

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


def recall_tip(failure: Failure) -> str | None:
    """Return the fix that the project or the machine knows, or else their line of advice."""
    signature = failure.signature
    files = [recall_file.read(key) for key in (failure.context.project_key, recall_file.MACHINE)]
    keys = (recall_file.key(signature, failure.call.command), signature)
    try:
        for fixes in (known.get("fixes", {}) for known in files):
            for fix in (Fix(*fixes[key]) for key in keys if key in fixes):
                if tip := _fix_tip(failure, fix):
                    return tip
        lines = (line for known in files for line in known.get("advice", ()) if line["is_tip"])
        return next(
            (printable(it["advice"]) for it in lines if signature in it["signatures"]), None
        )
    except recall_file.SHAPE_ERRORS:
        return None


def _fix_tip(failure: Failure, fix: Fix) -> str | None:
    call = failure.call
    run = invocation_of_task(call.command or "", call.failed_task or "", call.cwd)
    # The message of a limit has just said how to get more time.
    if not run or (fix.value.startswith("HTO=") and TIMEOUT_SIGN in (call.error or "")):
        return None
    fixed = with_fix(run.step.command.text, fix)
    # The fix was allowed for the command that it was learned from, and this is another.
    if not is_allowed_for(run.step.command.text, fix):
        return None
    if fixed and (command := _whole_command(failure, run, fixed)):
        return f"this failure was fixed before. Run this instead: {command}"
    return printable(f"this failure was fixed before. {fix_sentence(short_form(run, fix), fix)[0]}")


def quoting_tip(failure: Failure) -> str | None:
    """Return a tip if quotes around the word that zsh refused are the cure, unlike in `ls *.go`."""
    call = failure.call
    if not (call.signature_text or "").startswith("zsh: "):
        return None
    if not (found := re.search(_REFUSAL, failure.raw_output)):
        return None
    refused, command = found[1] or f"={found[2]}", call.command or ""
    runs = invocations_in(command, call.cwd)
    holding = [run for run in runs if refused in WORD.findall(run.step.command.text)]
    # An `&` in a URL has cut the word short.
    if len(holding) != 1 or re.search(r"\?\S*&", command):
        return None
    (run,) = holding
    fixed = _with_quotes(run.step.command.text, run.program, refused)
    if not (fixed and (whole := _whole_command(failure, run, fixed))):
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


def _whole_command(failure: Failure, run: Invocation, fixed: str) -> str | None:
    """Return the agent's command with `fixed` in place of its step, where that is safe to run."""
    command, step = failure.call.command or "", run.step
    is_as_typed = command in (failure.seen.get("command") or "")
    is_simple = command.count(step.command.text) == 1 and step.pipeline[0] is step
    if not (is_as_typed and is_simple and command.isprintable()):
        return None
    if step.command.clause or step.command.inside or step.command.negated or "||" in command:
        return None
    others = [each.step for each in invocations_in(command, failure.call.cwd) if each is not run]
    # Another step that changes something may have run already.
    if any(other.effect and other.name not in _ONLY_PREPARE for other in others):
        return None
    whole = command.replace(step.command.text, fixed)
    if not set(failure.hook.escaped_chars).isdisjoint(whole):
        return None
    return whole if len(whole) <= _MAX_COMMAND_CHARS else None
