"""Tell "added", "adds" and "adding" from "add".

Only forms of known verbs are refused: word endings alone would catch "embed" and "address".
"""

import re
from collections.abc import Iterator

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


def _forms(verb: str) -> Iterator[str]:
    if re.search("[^aeiou]y$", verb):
        yield from (f"{verb[:-1]}ies", f"{verb[:-1]}ied", f"{verb}ing")
        return
    yield f"{verb}es" if verb.endswith(("s", "x", "ch", "sh", "o")) else f"{verb}s"
    for stem in (verb.removesuffix("e"), verb + verb[-1]):
        yield from (f"{stem}ed", f"{stem}ing")


_IMPERATIVES = {form: verb for verb in _VERBS.split() for form in _forms(verb)}
_IMPERATIVES.update(re.findall(r"(\w+):(\w+)", _IRREGULAR))


def imperative_of(word: str) -> str | None:
    """Return what to write in place of `word`, or None when it is not known to be wrong."""
    verb = _IMPERATIVES.get(word.lower())
    return verb.capitalize() if verb and word[0].isupper() else verb
