"""What bare `harnez check` runs: the features' checks, put together."""

from collections.abc import Callable

from harnez.checks.pairs import check_pairs
from harnez.checks.rules import Rules
from harnez.checks.tracking import check_tracking_files
from harnez.checks.tree import Tree
from harnez.instruction import Instruction


def configured_checks(tree: Tree, rules: Rules) -> dict[str, Callable[[], list[Instruction]]]:
    loaded = rules.loaded
    checks: dict[str, Callable[[], list[Instruction]]] = {"config": lambda: loaded.problems}
    if rules.checks.frontmatter:
        from harnez.checks.frontmatter import check_frontmatter

        checks["frontmatter"] = lambda: check_frontmatter(tree, rules)
    if rules.checks.pairs:
        checks["pairs"] = lambda: check_pairs(tree, rules)
    if rules.checks.tracking_files:
        checks["tracking-files"] = lambda: check_tracking_files(tree, rules)
    return checks
