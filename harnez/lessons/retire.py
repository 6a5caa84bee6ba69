"""Take a rule out of every agent's context, and keep its file and its cases."""

from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import closest, quoted
from harnez.lessons import bundles
from harnez.lessons.compact import write_rule
from harnez.lessons.corpus import Corpus


def retire(corpus: Corpus, name: str) -> list[str]:
    """Return the paths that changed. The rule stays retired if the build fails."""
    if name not in corpus.rules:
        nearest = ", ".join(closest(name[:100], [rule.name for rule in corpus.rules])[:3])
        hint = f"The closest: {nearest}" if nearest else "This project has none"
        problem = f"there is no rule {quoted(name)}. {hint}."
        raise HarnezError(Instruction("harnez lessons retire", "NAME", problem), exit_code=2)
    with corpus.locked():
        _, written = write_rule(corpus, name, [], status="retired")
        return [*written, *bundles.build(corpus)]
