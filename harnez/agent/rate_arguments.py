"""Read the arguments of `harnez rate`, and correct them when they are wrong."""

from __future__ import annotations

from harnez.calls.ratings import Rating, find_problem, is_score
from harnez.core.errors import HarnezError, Instruction
from harnez.core.flags import HelpWanted, read_flags
from harnez.core.text import shell_quote

FLAGS = {"--ok": False, "--call": True, "--session": True}
_EXAMPLE_TOOL, _EXAMPLE_SCORE, _EXAMPLE_SUMMARY = "Bash", "1", "what went wrong"


def read_arguments(arguments: list[str]) -> tuple[Rating | None, str | None]:
    """Return the rating (None for `--ok`) and the session chosen. An error shows the right line."""
    flags, words = read_flags("rate", arguments, FLAGS, exit_code=2, mixed=True)
    if "--ok" in flags:
        if words or "--call" in flags:
            problem = "it takes no tool, score, ticket or call. Run: harnez rate --ok"
            raise HarnezError(Instruction("harnez rate", "--ok", problem), exit_code=2)
        return None, flags.get("--session")
    words = [word.strip() for word in words]
    if mistake := _find_mistake(words):
        field, problem = mistake
        fixed = _corrected(words)
        for flag in ("--call", "--session"):
            if flag in flags:
                fixed += [flag, flags[flag]]
        line = " ".join(map(shell_quote, fixed))[:2000]
        text = f"{problem}; nothing was stored. Run: harnez rate {line}"
        raise HarnezError(Instruction("harnez rate", field, text), exit_code=2)
    tool, score, summary, ticket = _four(words)
    return Rating(tool, int(score), summary, ticket, flags.get("--call")), flags.get("--session")


def rate_commands_in(command: str) -> list[Rating | None]:
    """Return what each valid `harnez rate` in shell text would store."""
    if "harnez" not in command or " rate " not in command:
        return []
    from harnez.shell.parse import parse
    from harnez.shell.words import peel

    ratings = []
    for simple in parse(command).commands:
        name, arguments = peel(simple.words)[-1]
        if name == "harnez" and arguments[:1] == ["rate"]:
            try:
                ratings.append(read_arguments(["…" if w is None else w for w in arguments[1:]])[0])
            except (HarnezError, HelpWanted):
                continue
    return ratings


def _four(words: list[str]) -> list[str]:
    return [*words, "", "", "", ""][:4]


def _find_mistake(words: list[str]) -> tuple[str, str] | None:
    tool, score, summary, ticket = _four(words)
    is_swapped = (
        _is_like_a_summary(tool, summary)
        or (" " in ticket and _is_like_a_ticket(summary))
        or (not is_score(score) and _score_in(words))
    )
    if len(words) >= 3 and is_swapped:
        return "arguments", "they go in the order TOOL SCORE SUMMARY [TICKET]"
    if problem := find_problem(tool, score, summary):
        return problem
    return ("SUMMARY", "it must be one argument, so put it in quotes") if len(words) > 4 else None


def _is_like_a_summary(tool: str, summary: str) -> bool:
    """`"no hit" 2 Grep` is swapped, and `"uv run" 2 broken` is not."""
    is_a_name = bool(summary) and " " not in summary
    return is_a_name and tool.count(" ") > (0 if summary[0].isupper() else 1)


def _is_like_a_ticket(word: str) -> bool:
    return " " not in word and ("/" in word or word[:1].isdigit())


def _score_in(words: list[str]) -> str | None:
    return next(filter(is_score, words), None)


def _corrected(words: list[str]) -> list[str]:
    """Make the most likely valid arguments of wrong ones."""
    rest = [word for word in words if word]
    numbers = [w for w in rest if w.lstrip("-").replace(".", "", 1).isdecimal() and len(w) < 10]
    given = _score_in(rest) or next(iter(numbers), None)
    if given:
        rest.remove(given)
    elif len(words) >= 3 and words[1] in rest and " " not in words[1]:
        rest.remove(words[1])
    score = str(min(max(round(float(given)), 1), 5)) if given else _EXAMPLE_SCORE
    tool = next((word for word in rest if " " not in word and "/" not in word), None)
    if tool:
        rest.remove(tool)
    ticket = [word for word in (*rest[-1:], *rest[:1]) if _is_like_a_ticket(word)][:1]
    if ticket:
        rest.remove(ticket[0])
    elif len(rest) == 2 and " " in rest[0]:
        ticket = [rest.pop()]
    return [tool or _EXAMPLE_TOOL, score, " ".join(rest) or _EXAMPLE_SUMMARY, *ticket]
