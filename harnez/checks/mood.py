"""Tell "added", "adds" and "adding" from "add".

Only forms of known verbs are refused: word endings alone would catch "embed" and "address". Many of
those forms are nouns or adjectives too, and refusing a good message is worse than missing a bad
one, so a form passes wherever the words after it allow that reading.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_VERBS = """
    accept add address adjust align allow amend annotate append apply archive assert attach avoid
    bind block break bring build bump bundle cache call cancel capture catch centralise centralize
    change check choose clarify clean clear close collect combine commit compile complete compute
    configure connect consolidate convert copy correct cover create cut debug declare decouple
    deduplicate defer define delete deploy deprecate describe detect disable display document
    downgrade drop edit embed emit enable enforce enhance ensure escape exclude expand explain
    export expose extend extract fetch filter finalise finalize find finish fix flatten format
    generate get give guard handle harden hide ignore implement import improve include increase
    initialise initialize inline insert install integrate introduce invert isolate keep let limit
    load log make mark mention merge migrate modify move normalise normalize omit optimise optimize
    parse pass patch pin polish port prefer prepare preserve prevent print provide prune publish put
    raise read rearrange rebuild record redesign reduce refactor refine reformat refresh refuse
    register reject release remove rename render reorder reorganise reorganize repair replace report
    require reset resolve restore restrict restructure retry return reuse revert revise rework
    rewrite run sanitise sanitize save send separate set ship show simplify skip sort speed split
    start stop store streamline strip support swap switch sync take teach test throw tidy tighten
    track treat trim tune turn tweak undo unify update upgrade use validate verify warn wire wrap
    write
"""
_IRREGULAR = """
    broke:break brought:bring built:build caught:catch chose:choose found:find gave:give
    got:get hid:hide kept:keep made:make ran:run rebuilt:rebuild rewrote:rewrite rewritten:rewrite
    sent:send sped:speed taught:teach threw:throw took:take undid:undo wrote:write
"""
# "tests for the parser", "warning about old flags", "cached results are stale".
_NOUNS = """
    addresses archives binding blocks breaking builds bundles bundling caches
    caching calls checks cleaning commits debugging documents edits embedding escaping
    exports filtering filters formats formatting guards handling imports installs limits loading
    logging logs mentions merges parsing patches pins polishing ports records refactoring releases
    rendering reporting reports retries runs setting sorting stores testing tests tracking tuning
    warning wiring wrapping
"""
_ADJECTIVES = """
    aligned allowed archived blocked built bundled cached cancelled closed combined compiled
    computed configured deferred deprecated disabled embedded emitted escaped excluded exported
    extended filtered generated ignored imported included inlined installed integrated isolated
    limited loaded merged normalised normalized optimised optimized parsed pinned rendered required
    resolved restricted saved skipped sorted stored tracked unified wrapped
"""
_NOUNS_OR_ADJECTIVES = frozenset(_NOUNS.split() + _ADJECTIVES.split())
# "fixes typo" is a verb, and "fixes for the parser" is not.
_NOUNS_BEFORE_PREPOSITION = "bumps changes fixes refactors tweaks updates upgrades"

_FIRST_WORD = re.compile(r"\s*([A-Za-z]+)(?=[\s,]|$)")
_AFTER_A_VERB = re.compile(r"\s+(?:an?|the|all|some|this|these|its?|our|more|up|out|off)\s")
_PREPOSITION = re.compile(r",|\s*$|\s+(?:about|after|and|around|based|for|from|in|of|on|to|with)\s")
_CLAUSE_END = re.compile(
    r"[,;]|[.:]\s|\s\(|\s(?:-|and|as|because|but|how|if|since|so|that|to|what|whe\w+|which|while|why)\s"
)
_MODAL_VERB = re.compile(r"\s(?:should|must)(?:n't)?\s")
_MAIN_VERB = re.compile(
    r"\s(?:can(?:not|'t)?|is|are|was|were|does|did|will|won't"
    r"|breaks|causes|crashes|fails|throws|works)(?:n't)?(?:\s|$)"
)


class WrongMood(NamedTuple):
    word: str
    imperative: str


def _forms(verb: str) -> Iterator[str]:
    if re.search("[^aeiou]y$", verb):
        yield from (f"{verb[:-1]}ies", f"{verb[:-1]}ied", f"{verb}ing")
        return
    yield f"{verb}es" if verb.endswith(("s", "x", "ch", "sh", "o")) else f"{verb}s"
    for stem in (verb.removesuffix("e"), verb + verb[-1]):
        yield from (f"{stem}ed", f"{stem}ing")


_IMPERATIVES = {form: verb for verb in _VERBS.split() for form in _forms(verb)}
_IMPERATIVES.update(re.findall(r"(\w+):(\w+)", _IRREGULAR))


def wrong_mood(summary: str) -> WrongMood | None:
    """Return the first word and what to write instead, unless it may be right as it is."""
    first = _FIRST_WORD.match(summary)
    if not first:
        return None
    word, rest = first[1], summary[first.end() :].lower()
    verb = _IMPERATIVES.get(word.lower())
    if not verb or _may_be_noun_or_adjective(word.lower(), rest):
        return None
    return WrongMood(word, verb.capitalize() if word[0].isupper() else verb)


def _may_be_noun_or_adjective(word: str, rest: str) -> bool:
    # In "importing a missing file should fail", the first word starts the sentence's subject.
    first_clause = _CLAUSE_END.split(rest, maxsplit=1)[0]
    if _MODAL_VERB.search(first_clause):
        return True
    if word.endswith("ing") and _MAIN_VERB.search(first_clause):
        return True
    if word in _NOUNS_OR_ADJECTIVES:
        return not _AFTER_A_VERB.match(rest)
    return word in _NOUNS_BEFORE_PREPOSITION.split() and bool(_PREPOSITION.match(rest))
