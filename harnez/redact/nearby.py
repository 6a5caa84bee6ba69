"""Find the value that stands near a secret's name, in source code, markup and sentences."""

from __future__ import annotations

import re

from harnez.redact.names import PROSE, SURE, UNSURE, certainty_of
from harnez.redact.patterns import PASSWORD_LIKE
from harnez.redact.shell import ShellText, Span
from harnez.redact.values import is_placeholder, read_value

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


def find_nearby(shell: ShellText, name_ends: list[int]) -> list[Span]:
    spans, at = [], 0
    for end in name_ends:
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
