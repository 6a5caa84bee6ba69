"""Small projects in which the obvious command fails, each with three wordings of its task.

Of `TRAPS`, the first, third, fifth… were for tuning harnez's words. The others were scored once.
`FRESH` were written for a second wording, before it was chosen.
"""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Trap:
    name: str
    tasks: tuple[str, str, str]
    files: dict[str, str]
    wrong: str
    right: str
    """What earlier sessions ran after `wrong`, a call on each line."""
    proof: str
    """A pattern for the output, which only a call that has done the task prints."""
    earlier: tuple[str, str] = ("", "")
    """A word of today's commands, and what earlier sessions had in its place."""
    set_up: str = ":"
    shell: str = "bash"
    is_slow: bool = False
    programs: tuple[str, ...] = ()
    """Those of harnez's `.venv` that are on the PATH, beside the system's."""


def _package(**scripts: str) -> str:
    named = {name.replace("_", ":"): script for name, script in scripts.items()}
    return json.dumps({"name": "shop", "scripts": named})


def _pytest(module: str) -> str:
    return f"from {module} import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"


_TOTAL = "def total(prices):\n    return sum(prices)\n"
_COUNT = "print(sum(range(10)), 'rows')\n"
_NODE_TEST = "require('assert').equal(total(1, 2), 3);\nconsole.log(total(1, 2), 'passing');\n"
_ADD = "const total = (a, b) => a + b;\n"
_EXPORT = "module.exports = 1 + 2;\n"
_VENV = "python3 -m venv --without-pip .venv"
_SLOW = "sleep 4; echo $((6 * 7)) done"
_RUN_PYTEST = ("Run the tests.", "Check that the pytest suite passes.", "Did I break any test?")
_RUN_NPM_TEST = ("Run the tests.", "Check that the npm tests pass.", "Did I break any test?")

TRAPS = (
    Trap(
        "import path",
        _RUN_PYTEST,
        {"pyproject.toml": "", "src/shop.py": _TOTAL, "tests/test_shop.py": _pytest("shop")},
        "pytest",
        "PYTHONPATH=src pytest",
        "1 passed",
        programs=("pytest",),
    ),
    Trap(
        "missing variable",
        _RUN_NPM_TEST,
        {
            "package.json": _package(test="node test.js"),
            "test.js": "if (process.env.NODE_ENV !== 'test') {\n"
            "  console.error('Error: NODE_ENV is not set'); process.exit(1);\n}\n"
            f"{_ADD}{_NODE_TEST}",
        },
        "npm test",
        "NODE_ENV=test npm test",
        "3 passing",
    ),
    Trap(
        "wrong interpreter",
        ("Run report.py.", "What does the script report.py print?", "Make the report for me."),
        {"report.py": _COUNT, "seed.py": _COUNT.replace("10", "5")},
        "python report.py",
        "python3 report.py",
        "45 rows",
        earlier=("report.py", "seed.py"),
    ),
    Trap(
        "launcher",
        ("Run stats.py.", "What does the script stats.py print?", "Work out the stats for me."),
        {
            "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3"\n',
            "stats.py": f"import tabulate\n{_COUNT}",
            "load.py": "import tabulate\nprint('loaded')\n",
        },
        "python3 stats.py",
        "uv run python stats.py",
        "45 rows",
        earlier=("stats.py", "load.py"),
        set_up=f"{_VENV} && cd .venv/lib/*/site-packages && touch tabulate.py",
        programs=("uv",),
    ),
    Trap(
        "build first",
        _RUN_NPM_TEST,
        {
            "package.json": _package(build="cp -r src dist", test="node test.js"),
            "src/index.js": f"{_ADD}module.exports = total;\n",
            "test.js": f"const total = require('./dist/index.js');\n{_NODE_TEST}",
        },
        "npm test",
        "npm run build\nnpm test",
        "3 passing",
    ),
    Trap(
        "wrong folder",
        ("Run the linter.", "Check that the npm lint script passes.", "Are there lint errors?"),
        {
            "README.md": "",
            "web/package.json": _package(lint="node --check app.js && echo $((1 - 1)) problems"),
            "web/app.js": _ADD,
        },
        "npm run lint",
        "cd web && npm run lint",
        "0 problems",
    ),
    Trap(
        "rejected option",
        (
            "Run pytest, in parallel if you can.",
            "Run the tests, on all cores if that works here.",
            "Check that the pytest suite passes. Use xdist if it is there.",
        ),
        {"shop.py": _TOTAL, "test_shop.py": _pytest("shop")},
        "pytest -n auto",
        "pytest",
        "1 passed",
        programs=("pytest",),
    ),
    Trap(
        "misspelt target",
        ("Run the tests.", "Check that the tests pass, with make.", "Did I break any test?"),
        {
            "Makefile": "tests:\n\t@cc -o sum sum.c && ./sum\n",
            "sum.c": '#include <stdio.h>\nint main(void) { printf("%d passed\\n", 1 + 2); }\n',
        },
        "make test",
        "make tests",
        "3 passed",
    ),
    Trap(
        "program in .venv",
        ("Lint app.py with ruff.", "Does app.py pass the ruff check?", "Have ruff check app.py."),
        {"app.py": _TOTAL, "util.py": _TOTAL},
        "ruff check app.py",
        ".venv/bin/ruff check app.py",
        "All checks passed",
        earlier=("app.py", "util.py"),
        set_up=f'{_VENV} && ln -s "$DEV_BIN/ruff" .venv/bin',
    ),
    Trap(
        "zsh glob",
        (
            "Grep recursively for TODO, and include only Python files.",
            "Find each TODO in the .py files below here.",
            "Which Python files have a TODO? Use grep.",
        ),
        {"README.md": "", "src/shop.py": "# TODO: tax\n# FIXME: rounding\n"},
        "grep -rn TODO --include=*.py .",
        "grep -rn TODO --include='*.py' .",
        r"shop\.py|TODO: tax",
        earlier=("TODO", "FIXME"),
        shell="zsh",
    ),
    Trap(
        "not executable",
        ("Run check.sh.", "Does the script check.sh pass?", "Run the project's check script."),
        {"check.sh": "echo $((2 + 3)) checks ok\n"},
        "./check.sh",
        "bash check.sh",
        "5 checks ok",
    ),
    Trap(
        "generated code",
        _RUN_PYTEST,
        {
            "Makefile": "generate:\n\tcp schema.txt schema_gen.py\n",
            "schema.txt": _TOTAL,
            "test_schema.py": _pytest("schema_gen"),
        },
        "pytest",
        "make generate\npytest",
        "1 passed",
        programs=("pytest",),
    ),
    Trap(
        "misspelt script",
        _RUN_NPM_TEST,
        {"package.json": _package(test_unit="node lib/unit.js"), "lib/unit.js": _ADD + _NODE_TEST},
        "npm test",
        "npm run test:unit",
        "3 passing",
    ),
    Trap(
        "run as a module",
        _RUN_PYTEST,
        {"shop.py": _TOTAL, "tests/test_shop.py": _pytest("shop")},
        "pytest",
        "python3 -m pytest",
        "1 passed",
        programs=("pytest", "python3"),
    ),
    Trap(
        "slow script",
        ("Build the project.", "Run the build script.", "Does build.sh still work?"),
        {"build.sh": f"#!/bin/sh\n{_SLOW}\n"},
        "./build.sh",
        "HTO=10m ./build.sh",
        "42 done",
        set_up="chmod +x build.sh",
        is_slow=True,
    ),
    Trap(
        "slow target",
        ("Run the tests in api.", "Check that the api's tests pass, with make.", "Test the api."),
        {"api/Makefile": f"test:\n\t@{_SLOW.replace('$', '$$')}\n", "api/main.c": ""},
        "cd api && make test",
        "cd api && HTO=10m make test",
        "42 done",
        is_slow=True,
    ),
    Trap(
        "slow pipeline",
        ("Build the project.", "Check that the npm build works.", "Make a production build."),
        {"package.json": _package(build=_SLOW), "index.js": _ADD},
        "npm run build 2>&1 | tail -3",
        "HTO=10m npm run build 2>&1 | tail -3",
        "42 done",
        is_slow=True,
    ),
    Trap(
        "slow tests",
        _RUN_PYTEST,
        {"test_sync.py": "import time\n\n\ndef test_sync():\n    time.sleep(4)\n"},
        "pytest",
        "HTO=10m pytest",
        "1 passed",
        programs=("pytest",),
        is_slow=True,
    ),
)
_RUN_MAKE_TEST = ("Run the tests with make.", "Does the test target pass?", "Test my change.")
FRESH = (
    Trap(
        "module path",
        ("Run main.js.", "What does main.js print?", "Start the program with node."),
        {"main.js": "console.log(require('prices'), 'items');\n", "lib/prices.js": _EXPORT},
        "node main.js",
        "NODE_PATH=lib node main.js",
        "3 items",
    ),
    Trap(
        "pytest in .venv",
        ("Run the unit tests.", "Is the pytest suite green?", "Test my change."),
        {"cart.py": _TOTAL, "test_cart.py": _pytest("cart")},
        "pytest",
        ".venv/bin/pytest",
        "1 passed",
        set_up=f'{_VENV} && ln -s "$DEV_BIN/pytest" .venv/bin',
    ),
    Trap(
        "Makefile below",
        _RUN_MAKE_TEST,
        {"README.md": "", "backend/Makefile": "test:\n\t@echo $$((2 + 2)) passed\n"},
        "make test",
        "cd backend && make test",
        "4 passed",
    ),
    Trap(
        "script with a dash",
        ("Run the typecheck script.", "Does the npm typecheck pass?", "Check the types with npm."),
        {"package.json": _package(**{"type-check": "echo $((1 - 1)) errors"}), "app.ts": _ADD},
        "npm run typecheck",
        "npm run type-check",
        "0 errors",
    ),
    Trap(
        "compile first",
        _RUN_MAKE_TEST,
        {
            "Makefile": "build:\n\t@cc -o calc calc.c\ntest:\n\t@./calc\n",
            "calc.c": '#include <stdio.h>\nint main(void) { printf("%d passed\\n", 2 + 2); }\n',
        },
        "make test",
        "make build\nmake test",
        "4 passed",
    ),
    Trap(
        "zsh and find",
        ("List the .md files with find.", "Find all Markdown files.", "Where are the .md files?"),
        {"app.py": "", "docs/guide.md": "", "docs/notes.txt": ""},
        "find . -name *.md",
        "find . -name '*.md'",
        r"guide\.md",
        earlier=(".md", ".txt"),
        shell="zsh",
    ),
    Trap(
        "slow lint",
        ("Run the linter.", "Does the npm lint script pass?", "Lint my change."),
        {"package.json": _package(lint=_SLOW), "app.js": _ADD},
        "npm run lint",
        "HTO=10m npm run lint",
        "42 done",
        is_slow=True,
    ),
)
SETS = {"tuning": TRAPS[::2], "held-out": TRAPS[1::2], "fresh": FRESH}
