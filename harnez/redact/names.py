"""Find the values of names that say "secret": in shell, data, URLs, source code and sentences."""

import re
from functools import lru_cache

from harnez.redact.patterns import PASSWORD_LIKE, RANDOM, lower_case
from harnez.redact.shell import (
    NEXT_PAIR,
    ShellText,
    Span,
    is_placeholder,
    match_end,
    read_value,
    without_closing_brackets,
)
from harnez.redact.triggers import secret_name_ends

_NAME = r"[\w.-]*+"
_MAX_NAME_CHARS = 200
_NAMED = (
    r"""(?P<name>[\w.-]++)(?:"""
    r"""(?P<name_quote>\\?["']\]?|\]|%5[Dd])?(?P<sign>(?:: ?\w{1,20})?[ \t]++=[ \t]*+(?![=>~])"""
    r"""|[ \t]*+(?:=>|:=|(?:[?+]|\|\||\?\?)=|:-|:(?![:/]))[ \t]*+|=(?![=~])(?: (?=["']\w))?)"""
    r"""|(?P<gap>[ \t]++(?:\\\n[ \t]*+)?|\\?["'],\s{0,40}+(?=\\?["'])))"""
)
_KEYWORD = r"pass|pw|secret|token|key|credential|auth|pat\b|sig|sessionid|psk|mnemonic|phrase"
_WORD = r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*"
_NO_ARGUMENT = r"--|-\w?$|-[a-zA-Z-]+$|id=|(?:pass|env|file):"
_LINE_PREFIX = r"(?:[\w./-]++:(?:\d++:|(?! ))| *+\d++[\t→])?[ \t+-]*+"  # grep, cat -n, diff
# After these a quoted NAME=value is one word, where after `sh -c` it would start a command.
_TAKES_A_PAIR = (
    r"(?:-e|-d|-F|--env|--data[\w-]*|--build-arg|--set|--var|-var|(?<!\S)-|\b(?:env|export|make)"
    r"""(?: (?:-\w|\w+=\S*|'\w+=[^']*'|"\w+=[^"]*"))*) \Z"""
)
_CODE = r"(?:self|this|os|args|config|settings|process|env|req|var|secrets)\.[A-Za-z_.]+"
# A list of prefixes, since "bypass" and "compass" end in the same way.
_JOINED_NAME = (
    r"(?:db|sql|mysql|pg|redis|mongo|admin|root|user|bind|ldap|smtp|mail|ftp|vpn|wifi|proxy|sudo"
    r"|auth|login|master|app|my|new|old)(?:pass|pwd?)|masterauth|psk"
)
_LOGIN_NAME = r"(?i)(?:auth|credentials?)$"
_LOGIN = r"[\w.@-]++[:/]([^\s/]++)"  # A user and a password.
_DEFAULT = r"""(?:\\?")?\$\{\w{1,200}+:?[-=]["']?([^}"'\n]*+)"""
_CALL = r"""(?:[A-Za-z_.]|::)++[(\[](?:[)"'\w]*+$|["'])"""

# fmt: off
_SECRET_ENDINGS = ("password", "passwd", "passphrase", "passcode", "secret", "apikey", "secretkey",
                   "accesskey", "privatekey", "sshpass", "storepass", "keypass",
                   "requirepass", "authtoken", "authkey")
_KINDS_OF_KEY = {"api", "access", "secret", "private", "signing", "encryption", "master", "account",
                 "license", "auth", "app", "client", "subscription", "admin", "service", "deploy"}
_KINDS_OF_PHRASE = {"pass", "secret", "seed", "mnemonic", "recovery"}
_HARMLESS_BEFORE = {"no", "ask", "use", "has", "is", "show", "prompt", "max", "min", "num"}
_HARMLESS_KINDS = {"next", "page", "eos", "bos", "pad", "unk", "public", "pub", "primary",
                   "foreign", "sort", "cache", "partition", "idempotency", "object", "host",
                   "first", "second", "existing"}
"""These make a key or a token harmless, but not a password."""
_HARMLESS_AFTER = {"id", "ids", "file", "path", "dir", "url", "uri", "name", "arn", "ref", "hash",
                   "sha", "digest", "fingerprint", "stdin", "type", "py", "js", "ts", "go", "rs"}
_IGNORED_ENDINGS = {"prod", "production", "staging", "dev", "test", "base", "value", "old", "new",
                    "b", "confirmation", "data"}
PROSE = {"is", "was", "or", "and", "to", "not", "must", "requires", "required", "option", "flag",
          "argument", "missing", "invalid", "expired", "unbound", "expected", "cannot", "str",
          "string", "int", "bool", "boolean", "bytes", "any", "optional", "secretstr", "write",
          "read", "inherit"}
COMMON_WORDS = {
    "a", "an", "the", "is", "are", "was", "were", "be", "has", "have", "does", "do", "can",
    "cannot", "should", "must", "will", "not", "no", "never", "too", "when", "after", "before",
    "if", "in", "on", "of", "for", "from", "to", "with", "without", "and", "or", "but", "it",
    "this", "that", "field", "value", "empty", "missing", "required", "invalid", "error",
    "failed", "fails",
}
# fmt: on

SURE, LIKELY, UNSURE = "sure", "likely", "unsure"

_QUOTE = r"""(?:\\?["'])"""
_STRING = rf"(?=[bu]?{_QUOTE}\S)"
_READS = r"(?i:get|find|read|load|fetch|delete|remove|ask|prompt|input|require|create|generate|env)"
_WRAPPER = rf"(?:(?:new )?(?![\w.:]{{0,40}}?{_READS})[A-Za-z][\w.:]{{0,40}}+\( ?){{1,3}}"
# What may stand between a name and a value that is the name's beyond doubt.
_GIVES = (
    rf"""{_QUOTE}?(?: \w{{1,20}}="[\w-]{{0,40}}")??[\s,{{]{{1,80}}+"""  # name: NAME, value: value
    rf"{_QUOTE}?(?i:value|default){_QUOTE}? ?[:=] ?"
    rf"|(?P<argument>{_QUOTE} ?,\s{{0,40}}+){_STRING}"  # define('NAME', 'value')
    rf"|{_QUOTE}?\]? ?(?:=>|:=|[:=]) ?{_WRAPPER}{_STRING}"  # name: Some("value")
    rf"|(?P<call>\( ?){_STRING}"  # setName("value")
    rf"|{_QUOTE}?[\])]? (?:\|\||\?\?|\?:|or) {_STRING}"  # env.NAME || "value"
    rf"|(?P<gap> ++){_STRING}"  # #define NAME "value"
    rf"|[^\n()]{{0,20}}+\)\s{{0,40}}+\.(?i:fill|type|send_?keys|press_?sequentially)\({_STRING}"
    r"|(?: is| for \S{1,80}): (?=\S++(?:\r?\n|\Z))"  # The name is: value
    rf"""|{_QUOTE}?(?: [\w:]{{1,40}}+="[^"\n]{{0,200}}+"){{0,4}}>(?P<element>[^<\n]{{1,4000}}+)</"""
)
# Further off, a value must look like a password: a string nearby, or the sentence's next word.
_LEADS_TO = (
    rf"""{_QUOTE}?(?:[^\n"';|&]{{0,40}}?[(=:,] ?[bu]?{_QUOTE}"""
    r"|(?<=[Pp]assword)(?: [\w@.-]{1,40}+){1,8}: "
    rf"|(?: (?:is|was|to|now|set|provided|(?:for|of) [\w@.-]{{1,40}}+)){{0,3}}:? ++[\"'`]?)"
    rf"(?![-(\[{{<]){PASSWORD_LIKE}(?P<value>[\w@#%^*+!$=-]{{6,200}}+)(?![(\[]|[.:/]\w)"
)
_NAME_OF_A_THING = (
    r"[A-Z][A-Z\d]*+(?:_[A-Z\d]++)++|[a-z]++(?:[_.-][a-z]++)*+[_-]?\d{1,3}(?:[_-][a-z]++)++"
)


def find_named(shell: ShellText) -> list[Span]:
    """Find the value that is assigned to a secret's name, or given to such an option."""
    text, spans, at = shell.text, [], 0
    named, keyword = re.compile(_NAMED), re.compile(_KEYWORD)
    lower = lower_case(text)
    while hint := keyword.search(lower, at):
        before = text[max(hint.start() - _MAX_NAME_CHARS, 0) : hint.start()]
        start = hint.start() - match_end(_NAME, before[::-1], 0)
        at = match_end(_NAME, text, hint.start())
        found = named.match(text, start)
        if not found or (found["gap"] and found["name"][0] != "-"):
            continue
        name = found["name"]
        is_test = name.startswith("test_") and text.endswith("::", 0, found.start())
        if not is_test and (certainty := certainty_of(name)):
            span = _read(shell, found)
            if not is_placeholder(shell, span) and _is_secret(text, found, span, certainty):
                spans.append(span)
            at = max(at, span[1])
    return spans


@lru_cache(maxsize=1024)
def certainty_of(name: str) -> str | None:
    """Return how sure it is that `name` holds a secret, or None if it does not."""
    words = [word.lower() for word in re.findall(_WORD, name[-100:])]
    while len(words) > 1 and words[-1] in _IGNORED_ENDINGS:
        words.pop()
    before, last = ["", "", *words][-2:]
    if before in _HARMLESS_BEFORE or last in _HARMLESS_AFTER:
        return None
    if before in _HARMLESS_KINDS and not last.startswith(("pass", "pw")):
        return None
    if last.endswith(_SECRET_ENDINGS) or last == "pwd" or re.fullmatch(_JOINED_NAME, last):
        return SURE
    if (last == "phrase" and before in _KINDS_OF_PHRASE) or (last == "mnemonic" and name.isupper()):
        return SURE
    if last == "key":
        return SURE if before in _KINDS_OF_KEY or (before and name.isupper()) else UNSURE
    if last.endswith("token") or last in ("pass", "pw"):
        return SURE if before else LIKELY
    if last in ("credential", "credentials", "auth", "pat", "sig", "signature", "sessionid"):
        return SURE if before == "basic" else UNSURE
    return UNSURE if {"password", "secret", "token", "key"}.intersection(words) else None


def _read(shell: ShellText, found: re.Match[str]) -> Span:
    text, at, sign = shell.text, found.end(), found["sign"] or ""
    before = text[max(found.start() - 1, 0) : found.start()]
    if sign == ":-":
        return at, match_end(r"""[^}"'\n]*+""", text, at)
    if default := re.compile(_DEFAULT).match(text, at):
        return default.span(1)
    start, end = read_value(shell, at)
    if start > at or found["gap"] or is_placeholder(shell, (start, end)):
        return start, end
    # With a line or a string to itself, a value can hold what would end a shell word.
    if before in ("'", '"') and not found["name_quote"]:
        line = text[max(found.start() - 200, 0) : found.start() - 1]
        is_one_value = (sign == "=" and found["name"][0] == "-") or re.search(_TAKES_A_PAIR, line)
        spaces = "" if is_one_value else r"\s"
        rest = rf"(?:(?!{NEXT_PAIR}|\$)[^{before}{spaces}\n\\]){{0,200}}"
        whole = match_end(rf"{rest}(?={before}|{NEXT_PAIR})", text, end)
    elif _starts_line(text, found):
        word = rf"(?:(?!{NEXT_PAIR}|&&|\|\|)\S){{0,200}}"
        words = word if sign == "=" else r"""(?:(?! ++#|, )[^\r\n;&|"']){0,200}"""
        whole = match_end(rf"(?m)(?:{word}|{words})(?=\r?$| +#)", text, end)
    else:
        return start, end
    return start, max(end, start + len(without_closing_brackets(text[start:whole].rstrip(" ;"))))


def _starts_line(text: str, found: re.Match[str]) -> bool:
    before = text[max(found.start() - 200, 0) : found.start()].rpartition("\n")[2]
    return re.fullmatch(_LINE_PREFIX, before) is not None


def _is_secret(text: str, found: re.Match[str], span: Span, certainty: str) -> bool:
    start, end = span
    value, name, sign = text[start:end], found["name"], found["sign"] or ""
    quoted = start > found.end()
    looks_random = re.search(RANDOM, value) is not None
    if (
        not quoted
        and " =" in sign
        and re.match(r"[A-Za-z_](?:[\w.]|::)*+[(\[]", text[start : end + 1])
    ):
        return False  # A call or an index, in source code.
    if not quoted and not looks_random and _is_code_or_prose(text, found, span):
        return False
    if name.strip("-").upper() in ("PWD", "OLDPWD") and re.match(r"/|[A-Z]:[/\\]", value):
        return False  # The working folder.
    if found["gap"] and re.match(_NO_ARGUMENT, value):
        return False
    if sign == ":" and not (quoted or text.endswith(("'", '"'), 0, found.start())):
        is_value = looks_random or (re.match(PASSWORD_LIKE, value) is not None and ":" not in value)
        return (
            is_value and (certainty == SURE or name == "pass") and not re.search(r"@\w+\.", value)
        )
    if value.isdigit() and len(value) < 4 and "passw" not in name.lower():
        return False
    if certainty == UNSURE:
        if re.search(_LOGIN_NAME, name) and (login := re.fullmatch(_LOGIN, value)):
            return not re.search(r"\.[a-z]{2,4}$", login[1])
        return looks_random and not re.search(r"\s|\.[a-z]{2,4}$", value)
    if certainty == LIKELY and sign.strip() == ":" and not found["name_quote"]:
        # A parser's "Unexpected token: foo", or a test runner's "PASS: test_a".
        setting = name.islower() and _starts_line(text, found) and len(value) > 3
        return (looks_random and name != "PASS") or setting or (quoted and name == "pass")
    return True


def _is_code_or_prose(text: str, found: re.Match[str], span: Span) -> bool:
    start, end = span
    value, name, following = text[start:end], found["name"], text[end : end + 2]
    if re.fullmatch(_CODE, value) or re.match(_CALL, value + following[:1]):
        return True
    if found["sign"] == "=":
        return following[:1] in (",", ")") and value.isidentifier() and value.endswith(name)
    first = value.split(None, 1)[0].rstrip(".,:;") if value.strip() else ""
    if first.lower() in PROSE or first in (name.rpartition(".")[2], "{", "[", "|", ">"):
        return first != name or "=" in (found["sign"] or "")
    if found["gap"]:
        return value.rstrip("]") == name.strip("-").upper().replace("-", "_")  # A usage line.
    may_be_remark = found["sign"].strip() == ":" and "phrase" not in name.lower()
    if may_be_remark and _is_sentence(value, is_whole_text="\n" not in text[:1000].strip()):
        return True
    sentence = value.isalpha() and following[:1] == " " and following[1:].isalnum()
    return sentence and not _starts_line(text, found)


def _is_sentence(value: str, *, is_whole_text: bool) -> bool:
    """Tell whether a value reads as a sentence, and so is not a password.

    `is_whole_text` says that the line stands alone, like a summary and unlike a YAML key.
    """
    words = value.lower().split()
    if len(words) < 2 or not re.fullmatch(r"[A-Za-z][a-z]*+(?:-[a-z]++)*,?", value.split()[0]):
        return False
    if COMMON_WORDS.intersection(words):
        return True
    has_verb = any(word.endswith(("s", "ed", "ing")) for word in words[:3])
    return is_whole_text and has_verb


def find_nearby(shell: ShellText) -> list[Span]:
    """Find the value that stands near a secret's name, in source code, markup and sentences."""
    spans, at = [], 0
    for end in secret_name_ends(shell.text):
        before = shell.text[max(end - 100, 0) : end]
        name = re.split(r"[^\w.-]", before)[-1]
        certainty = SURE if name.lower() == "bearer" else certainty_of(name)
        if end < at or certainty in (None, UNSURE):
            continue
        span = certainty == SURE and _given(shell, end, name, before.removesuffix(name))
        if not span and (found := re.compile(_LEADS_TO).match(shell.text, end)):
            span = not re.fullmatch(_NAME_OF_A_THING, found["value"]) and found.span("value")
        if span and not is_placeholder(shell, span):
            spans.append(span)
            at = span[1]
    return spans


def _given(shell: ShellText, end: int, name: str, before: str) -> Span | None:
    found = re.compile(_GIVES).match(shell.text, end)
    if not found:
        return None
    if found["element"]:
        return found.span("element")
    if (
        (found["argument"] and not re.search(rf"\w\(\s*+{_QUOTE}#?\Z", before))
        or (found["call"] and re.match(_READS, name.rpartition(".")[2]))
        or (found["gap"] and (name.islower() or name.istitle()) and not before.endswith(":"))
        or (found["gap"] and re.search(r"(?:\$|grep |rg )\Z", before))
    ):
        return None
    span = read_value(shell, found.end())
    value = shell.text[slice(*span)]
    is_a_name = value.lower() in PROSE or (value.isupper() and certainty_of(value))
    return None if is_a_name else span
