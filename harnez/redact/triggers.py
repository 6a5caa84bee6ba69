"""Decide by substring tests alone which patterns a text could match. Most texts match none."""

from __future__ import annotations

from harnez.redact.patterns import RULES, Rule

_RARE_TO_COMMON = "zqjxwkvbgh yfmduclp_-./nriaoste"
_RUN = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+"
_TO_RUNS = bytes.maketrans(_RUN, b"x" * len(_RUN))
_LONG_RUN = b"x" * 16  # Every vendor's token holds one.
_COLON_TO_EQUALS = bytes.maketrans(b":", b"=")
# A space stands for the end of the name.
_SECRET_WORDS = (
    *("pass", "pwd", "pw ", "secret", "token", "key", "credential"),
    *("auth ", "pat ", "sig ", "signature ", "sessionid "),
)

_sieves: dict[str, list[tuple[str, list[tuple[str, Rule]]]]] = {}


def triggered_rules(text: str) -> list[Rule]:
    rules = []
    if " " in text or ":" in text or "=" in text or "<" in text:  # A plain path has none.
        lower = text.lower()
        rules = _sift("rules", lower)
        rules = rules and [rule for rule in rules if any(map(lower.__contains__, rule.also))]
    if _LONG_RUN in text.encode("ascii", "replace").translate(_TO_RUNS):
        rules += _sift("tokens", text)
    return rules


def _sift(table: str, text: str) -> list[Rule]:
    sieve = _sieves.get(table) or _sieves.setdefault(table, _make_sieve(table))
    return [rule for char, group in sieve if char in text for part, rule in group if part in text]


def _make_sieve(table: str) -> list[tuple[str, list[tuple[str, Rule]]]]:
    """Group triggers by their rarest character, whose absence rules out the whole group."""
    rules: tuple[Rule, ...] = RULES
    if table == "tokens":
        from harnez.redact.tokens import TOKENS

        rules = TOKENS
    groups: dict[str, list[tuple[str, Rule]]] = {}
    for rule in rules:
        for trigger in rule.triggers:
            groups.setdefault(min(trigger, key=_RARE_TO_COMMON.find), []).append((trigger, rule))
    return list(groups.items())


def names_a_secret(text: str) -> bool:
    """Say whether a name that is given a value, or an option, could be a secret's."""
    names = []
    if "=" in text or ":" in text:
        # The last word before the sign is the name in `a=`, `"a" :`, `env['a']=` and `a: str =`.
        plain = text.replace("::", " ").encode("ascii", "replace")
        parts = plain.translate(_COLON_TO_EQUALS, b"\"'\\]").decode().split("=")
        names = [word for part in parts[:-1] for word in part.rsplit(None, 1)[-1:]]
    if "-" in text and (" " in text or "\t" in text or "," in text):
        names += [word for word in text.replace(",", " ").split() if "-" in word[:4]]
    if not names:
        return False
    joined = f"{' '.join(names)} ".lower().replace("tokens", "").replace("keyerror", "")
    for word in _SECRET_WORDS:  # noqa: SIM110 (a generator would double the time)
        if word in joined:
            return True
    return False
