"""All that harnez knows of a host is in its folder."""

import ast
import re
from pathlib import Path

from harnez.core import paths
from harnez.hosts import HOSTS, adapter
from harnez.hosts.facts import tool_effect

PACKAGE = Path(paths.PACKAGE)
# The list of hosts names them all, and Kilo is built on OpenCode.
# Copilot obeys Claude Code's settings too, and some hosts load others' instructions.
MAY_NAME_A_HOST = {
    "hosts/__init__.py",
    "hosts/copilot/install.py",
    *(f"hosts/kilo/{part}.py" for part in ("__init__", "hooks", "install", "transcript")),
    "hosts/opencode/install.py",
    "hosts/pi/install.py",
}


def names_in_code(path):
    """Yield the imports and the strings of a module, but for its docstrings and its help."""
    tree = ast.parse(path.read_text())
    prose = {
        id(node.value)
        for node in ast.walk(tree)
        if isinstance(node, ast.Expr) or (isinstance(node, ast.keyword) and node.arg == "help")
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (node.module, *(name.name for name in node.names))
        elif isinstance(node, ast.Constant) and id(node) not in prose:
            yield str(node.value)


def test_no_code_outside_a_hosts_folder_names_it():
    modules = {path: "\n".join(filter(None, names_in_code(path))) for path in PACKAGE.rglob("*.py")}
    for host_id in HOSTS:
        name = re.compile(rf"(?i)(?<![a-z]){adapter(host_id).program}(?![a-z])")
        if host_id == "cursor":  # The word has other uses, and `init` writes a rule file for it.
            name = re.compile(r"hosts\.cursor|CURSOR_[A-Z]+$", re.MULTILINE)
        own = PACKAGE / "hosts" / host_id.replace("-", "_")
        naming = {
            str(path.relative_to(PACKAGE))
            for path, names in modules.items()
            if not path.is_relative_to(own) and name.search(names)
        }
        assert "hosts/__init__.py" in naming, host_id
        assert naming <= MAY_NAME_A_HOST, host_id


def test_a_hosts_word_on_its_edit_tools_beats_the_guess_from_their_names(monkeypatch):
    assert tool_effect("codex", "amend") == "other"
    monkeypatch.setattr(adapter("codex"), "edit_tools", ("amend",))
    assert (tool_effect("codex", "amend"), tool_effect("gemini", "amend")) == ("edit", "other")
