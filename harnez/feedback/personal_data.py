"""Find what the endpoint refuses, and take it out. Every pattern runs in linear time."""

import re
import unicodedata

_EMAIL = r"""
    (?<![\w.%+-]) (?! git@[\w.-]{1,255}+[:/]\S )    # An SSH remote names no person,
    [\w.%+-]++ @ (?! v?\d+\.\d | \dx\. )            # nor do pkg@1.2.0-rc.one and logo@2x.png.
    (?: [\w-]{1,63}+ \. ){1,8} [^\W\d_]{2,63}
"""
_SSN = r"""
    (?<![\w-]) (?<!\d\.) \d{3} (?P<gap>[- ]) \d{2} (?P=gap) \d{4} (?! \w | [.-]\d )
    | (?P<keep> \b (?: ssn | social[ ]security ) \D{0,20} ) \d{3}\.?\d{2}\.?\d{4} (?!\d)
"""
# A bare run of digits is far more often an id or a time, so it needs a word that says "phone".
_PHONE = r"""
    (?: (?<![\w+]) (?! \+\d{4}-\d\d-\d\d | \+\d+\.\d+(?![.\d]) )
        \+ [1-9] (?: [ .()-]{0,2} \d ){7,14}
      | (?<![\w-]) (?<!\d\.) (?:1[ .-]?)? \(\d{3}\) [ .-]? \d{3} [ .-]? \d{4}
      | (?<![\w-]) (?<!\d\.) (?:1[ .-])? \d{3} [ .-] \d{3} [ .-] \d{4}
      | (?<![\w:-]) (?<!\d[. ]) \(? 0[1-9]\d{1,3} \)? [ -] \d{3,4} [ -]? \d{3,4}
      | (?<![\w:-]) (?<!\d[. ]) 0[1-9] (?: [ .]\d\d ){4} (?![ ]\d)
      | (?P<keep> (?<![a-z]) (?: (?:tele)?phone | tel | mobile | cell | fax | call[ ](?:me|us) )
          (?![a-z]) \D{0,20} ) (?: \d{10,11} | \d{3}-\d{4} )
    ) (?! \w | [.-]\d )
"""
_QUERY = r"""
    (?<![^\s?])
    (?P<keep> (?= [^\s?]*:// ) [^\s?]++ (?= \?[\w%&=] )
            | (?= [^\s?]*[/.] ) [^\s?]++ (?= \?[\w%\[\].-]++= ) )
    \? \S*
"""
_ACTIVE_TAGS = "script|iframe|img|svg|embed|br|hr|div|span|(?-i:style)"
_OTHER_TAGS = (
    "a|abbr|article|aside|audio|b|base|blockquote|body|button|canvas|center|code|dd|details|dl|dt"
    "|em|font|footer|form|frame|h[1-6]|head|header|html|i|input|kbd|label|li|link|main|marquee"
    "|math|meta|nav|object|ol|option|p|pre|s|section|select|small|source|strong|style|sub|summary"
    "|sup|table|tbody|td|template|textarea|th|thead|title|tr|u|ul|video"
)
# Right after a word, <Table> is a type's parameter; and <module> or <stdin> is no element.
_HTML = rf"""
    </ [a-z][\w:-]{{0,60}} \s{{0,9}} > | <!-- | <!doctype | <!\[cdata\[
    | < (?: script | iframe ) (?![\w.:-]) >?
    | (?<!\w) < (?: {_ACTIVE_TAGS} | {_OTHER_TAGS} ) \s{{0,9}} /? >
    | < (?: {_ACTIVE_TAGS} ) \s{{0,9}} /? > (?<! <(?-i:Span)> )
    | < (?: {_ACTIVE_TAGS} | {_OTHER_TAGS} ) [\s/]++ (?: [a-z-]{{1,30}}+ \s++ ){{0,5}}
        [\w:-]{{1,60}}+ \s*+ = (?!=) [^<>]{{0,2000}}+ >?
    | < [a-z][\w:-]{{0,60}}+ [\s/] [^<>]{{0,200}}? \b on[a-z]{{3,30}}+ = [^<>]{{0,2000}}+ >?
"""

_KINDS = {
    kind: (re.compile(pattern, re.VERBOSE | re.IGNORECASE), replacement)
    for kind, pattern, replacement in (
        ("html", _HTML, " "),
        ("url_query", _QUERY, r"\g<keep>"),
        ("email", _EMAIL, "[email]"),
        ("ssn", _SSN, r"\g<keep>[ssn]"),
        ("phone", _PHONE, r"\g<keep>[phone]"),
    )
}
DESCRIPTIONS = {
    "html": "HTML",
    "url_query": "a URL with a query string",
    "email": "an email address",
    "ssn": "an SSN",
    "phone": "a phone number",
}


def personal_data_in(text: str) -> list[str]:
    """Name the kinds that `text` holds, as keys of `DESCRIPTIONS`."""
    text = _plain(text)
    return [kind for kind, (pattern, _) in _KINDS.items() if pattern.search(text)]


def scrub(text: str, limit: int) -> str:
    """Return at most `limit` characters in which `personal_data_in` finds nothing."""
    # The margin keeps the cut from leaving half an address, which no pattern would know.
    text = _plain(text[: limit + 1000])
    for _ in range(5):  # Taking one thing out, or cutting, can bring another together.
        for pattern, replacement in _KINDS.values():
            text = pattern.sub(replacement, text)
        text = text[:limit].strip()
        if not personal_data_in(text):
            return text
    return "[removed]"[:limit]


def _plain(text: str) -> str:
    """Undo what pasting brings: wide letters, typographic dashes and invisible characters."""
    if text.isascii():
        return text
    swaps = {"Cf": "", "Cs": "", "Pd": "-"}
    normal = unicodedata.normalize("NFKC", text)
    return "".join(swaps.get(unicodedata.category(c), c) for c in normal)
