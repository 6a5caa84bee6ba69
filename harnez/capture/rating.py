"""A rating or heartbeat: its arguments, checked, and its event."""

from __future__ import annotations

import os

from harnez.capture.arguments import HelpWanted, read_flags
from harnez.capture.events import LONGEST_NAME, LONGEST_SUMMARY, Place
from harnez.capture.launchers import peel
from harnez.capture.markers import TICKET
from harnez.capture.shell import parse, quote
from harnez.instruction import Instruction, Refusal, quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.capture.events import Event
    from harnez.capture.session import Session

FLAGS = {"--ok": False, "--call": True, "--session": True}
_SCORES = ("1", "2", "3", "4", "5")
_EXAMPLE = ("Bash", "1", "what went wrong")


class Rating:
    """A heartbeat has no tool, score, summary or ticket."""

    def __init__(self, arguments: list[str]) -> None:
        """Read the arguments of `harnez rate`, or refuse them with the corrected command."""
        flags, words = read_flags("rate", arguments, FLAGS, exit_code=2, mixed=True)
        self.is_heartbeat = "--ok" in flags
        self.call = flags.get("--call")
        self.session = flags.get("--session")
        self._flags = [w for f in ("--call", "--session") if f in flags for w in (f, flags[f])]
        if self.is_heartbeat and (words or self.call):
            problem = "it takes no tool, score, ticket or call. Run: harnez rate --ok"
            raise Refusal(Instruction("harnez rate", "--ok", problem), exit_code=2)
        words = [word.strip() for word in words]
        if not self.is_heartbeat:
            self._check(words)
        self.tool, score, self.summary, self.ticket = [*words, "", "", "", ""][:4]
        self.score = int(score) if score else None

    def _check(self, words: list[str]) -> None:
        tool, score, summary, ticket = [*words, "", "", "", ""][:4]
        looks_swapped = (_is_like_a_summary(tool, summary)) or (
            " " in ticket and _is_like_a_ticket(summary)
        )
        if len(words) >= 3 and (looks_swapped or (score not in _SCORES and _score_in(words))):
            field, problem = "arguments", "they go in the order TOOL SCORE SUMMARY [TICKET]"
        elif not tool or tool in _SCORES:
            field, problem = "TOOL", "name the tool or program that you rate"
        elif score not in _SCORES:
            field = "SCORE"
            problem = f"{quoted(score)} is not from 1 to 5 (1 useless, 3 partial, 5 flawless)"
        elif not summary:
            field, problem = "SUMMARY", "it is empty. Say in a few words what went wrong"
        elif len(words) > 4:
            field, problem = "SUMMARY", "it must be one argument, so put it in quotes"
        else:
            return
        fixed = " ".join(map(quote, [*_corrected(words), *self._flags]))
        text = f"{problem}; nothing was stored. Run: harnez rate {fixed[:2000]}"
        raise Refusal(Instruction("harnez rate", field, text), exit_code=2)

    def event(self, place: Place, session: Session, source: str = "rate") -> Event:
        if self.is_heartbeat:
            return place.event("heartbeat", session, source)
        ticket, branch = self.ticket or os.environ.get(TICKET), place.project.branch
        return {
            **place.event("rating", session, source),
            "tool": place.clean(self.tool, LONGEST_NAME),
            "score": self.score,
            "summary": place.clean(self.summary, LONGEST_SUMMARY),
            "ticket": ticket and place.ticket(ticket),
            "branch_ticket": branch and place.branch_ticket(branch),
            "target": self.call and place.clean(self.call.strip().lower(), LONGEST_NAME),
        }


def _is_like_a_summary(tool: str, summary: str) -> bool:
    """`"no hit" 2 Grep` is swapped, and `"uv run" 2 broken` is not."""
    is_a_name = bool(summary) and " " not in summary
    return is_a_name and tool.count(" ") > (0 if summary[0].isupper() else 1)


def _is_like_a_ticket(word: str) -> bool:
    return " " not in word and ("/" in word or word[:1].isdigit())


def _score_in(words: list[str]) -> str | None:
    return next((word for word in words if word in _SCORES), None)


def _corrected(words: list[str]) -> list[str]:
    """Make the most likely valid arguments of wrong ones."""
    rest = [word for word in words if word]
    numbers = [w for w in rest if w.lstrip("-").replace(".", "", 1).isdecimal() and len(w) < 10]
    given = _score_in(rest) or next(iter(numbers), None)
    if given:
        rest.remove(given)
    elif len(words) >= 3 and words[1] in rest and " " not in words[1]:
        rest.remove(words[1])
    score = str(min(max(round(float(given)), 1), 5)) if given else _EXAMPLE[1]
    tool = next((word for word in rest if " " not in word and "/" not in word), None)
    if tool:
        rest.remove(tool)
    ticket = [word for word in (*rest[-1:], *rest[:1]) if _is_like_a_ticket(word)][:1]
    if ticket:
        rest.remove(ticket[0])
    elif len(rest) == 2 and " " in rest[0]:
        ticket = [rest.pop()]
    return [tool or _EXAMPLE[0], score, " ".join(rest) or _EXAMPLE[2], *ticket]


def ratings_in(command: str) -> list[Rating]:
    """Return the valid `harnez rate` commands in shell text."""
    if "harnez" not in command or " rate " not in command:
        return []
    ratings = []
    for simple in parse(command).commands:
        name, arguments = peel(simple.words)[-1]
        if name == "harnez" and arguments[:1] == ["rate"]:
            try:
                ratings.append(Rating(["…" if w is None else w for w in arguments[1:]]))
            except (Refusal, HelpWanted):
                continue
    return ratings
