"""Commands whose exit status a pipe would hide, each in states that pass and that fail."""

# ruff: noqa: E501
from typing import NamedTuple


class Run(NamedTuple):
    setup: str
    """Runs first in bash, with the helpers of `bench.failure_corpus`. Its output is not kept."""
    command: str
    failure_class: str | None
    """None for a run that passes."""

    @property
    def fails(self) -> bool:
        return self.failure_class is not None


def _py_test(body: str) -> str:
    return f"w test_a.py 'import pytest' 'def test_error_text(): print(\"Error: x\")' '{body}'"


def _unittest(body: str) -> str:
    return (
        f"w test_a.py 'import unittest' 'class T(unittest.TestCase):' ' def test_total(s): {body}'"
    )


def _crate(body: str) -> str:
    return f"crate 'fn main() {{}}' '#[test] fn adds() {{}}' '#[test] fn total() {{ {body} }}'"


def _go(body: str) -> str:
    test = "'package a' 'import \"testing\"' 'func TestTotal(t *testing.T) { %s }'"
    return f"w go.mod 'module example.test/shop' 'go 1.21'; w a/a_test.go {test % body}; w b/b_test.go {test % ''}"


def _js(body: str, first: str = "") -> str:
    test = f"'{first}' 'it(\"adds\", () => {{}})'"
    return f"w package.json {{}}; w test/a.test.js {test} '{body}'; w test/b.test.js {test}"


def _script(name: str, command: str) -> str:
    return f'; w package.json \'{{"name":"shop","version":"1.0.0","scripts":{{"{name}":"{command}"}}}}\''


def _maven(body: str) -> str:
    versions = {"resources": "3.3.1", "compiler": "3.13.0", "surefire": "3.2.5"}
    plugins = "".join(
        f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
        for name, version in versions.items()
    )
    junit = "<dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.10.2</version></dependency>"
    pom = f"<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>shop</artifactId><version>1</version><dependencies>{junit}</dependencies><build><plugins>{plugins}</plugins></build></project>"
    return f"echo '{pom}' > pom.xml; w src/test/java/CartTest.java 'public class CartTest {{ @org.junit.jupiter.api.Test public void total() {{ {body} }} }}'"


def _ctest(program: str) -> str:
    return f"w CMakeLists.txt 'cmake_minimum_required(VERSION 3.10)' 'project(a NONE)' 'enable_testing()' 'add_test(NAME total COMMAND {program})'; cmake ."


def _minitest(value: int) -> str:
    return f"w a_test.rb 'require \"minitest/autorun\"' 'class A < Minitest::Test' 'def test_total; assert_equal 1, {value}; end' end"


_THROWS = 'it("totals", () => { throw new Error("3 is not 4") })'
_MISSING = 'require("leftpadx")'
_NODE_TEST = 'const { it } = require("node:test")'
_ESLINT = (
    'w eslint.config.js \'module.exports = [{rules: {"no-undef": 2, "no-unused-vars": 1}}]\'; '
)
_GOOD_TS, _BAD_TS = (f"w tsconfig.json {{}}; w a.ts 'let a: number = {x}'" for x in ("1", '"x"'))
_GOOD_C, _BAD_C = (f"w a.c 'int main() {{ int unused; return {x}; }}'" for x in ("0", "total"))
_MAKEFILE = "; printf 'all:\\n\\tgcc -Wall a.c\\n' > Makefile"
_BRANCHES = "repo; echo a > f; git add f; git commit -m a; git checkout -b b HEAD~; echo b > %s; git add .; git commit -m b"
_REMOTE = "repo; git init --bare ../remote$N; git remote add origin ../remote$N"
_TOX = "; w tox.ini '[testenv]' 'skip_install = true' 'allowlist_externals = pytest' 'commands = pytest -q'"
_HOOK = "repo; w .pre-commit-config.yaml 'repos: [{repo: local, hooks: [{id: a, name: style, entry: \"%s\", language: system}]}]'; git add ."

# fmt: off
RUNS = {
    "pytest passes": Run(_py_test("def test_total(): pass"), "pytest", None),
    "pytest passes loudly": Run(_py_test("def test_total(): __import__(\"traceback\").print_exception(ValueError(1))"), "pytest -v -s", None),
    "pytest xfail": Run(_py_test("def test_total(): pytest.xfail(\"error\")"), "python -m pytest -q -rx", None),
    "pytest fails": Run(_py_test("def test_total(): assert 3 == 4"), "pytest", "test_failure"),
    "pytest fails in colour": Run(_py_test("def test_total(): assert 3 == 4"), "pytest -q --color=yes", "test_failure"),
    "pytest fixture": Run(_py_test("def test_total(db): pass"), "pytest -v", "test_failure"),
    "pytest collection": Run(_py_test("import flaskx"), "pytest -q", "missing_module"),
    "pytest collection by a plugin": Run(_py_test("@pytest.mark.parametrize(\"a\", [1])\ndef test_total(): pass"), "pytest -q", "test_failure"),
    "pytest conftest": Run("w conftest.py 'import flaskx'", "pytest", "missing_module"),
    "pytest wrong path": Run("", "pytest tests/test_a.py", "missing_file"),
    "pytest option": Run("", "pytest --cov", "usage"),
    "pytest nothing": Run(_py_test(""), "pytest -k absent", "usage"),
    "unittest passes": Run(_unittest("pass"), "python -m unittest", None),
    "unittest fails": Run(_unittest("s.assertEqual(3, 4)"), "python -m unittest -v", "test_failure"),
    "tox passes": Run(_py_test("") + _TOX, "tox", None),
    "tox fails": Run(_py_test("def test_total(): assert 0") + _TOX, "tox", "test_failure"),
    "python script": Run("w a.py 'print(\"loading\")' '{}[\"id\"]'", "python a.py", "runtime_error"),
    "python module": Run("", "python -m flaskx", "missing_module"),
    "pip install": Run("", "python -m pip install --no-index flaskx", "dependency"),
    "ruff passes": Run("w a.py 'a = 1'", "ruff check .", None),
    "ruff fixes": Run("w a.py 'import os'", "ruff check --fix .", None),
    "ruff fails": Run("w a.py 'import os' 'total'", "ruff check .", "lint"),
    "ruff format passes": Run("echo 'a = 1' > a.py", "ruff format --check .", None),
    "ruff format fails": Run("w a.py 'a=1'", "ruff format --check .", "lint"),
    "black passes": Run("echo 'a = 1' > a.py", "black --check .", None),
    "black fails": Run("w a.py 'a=1'", "black --check .", "lint"),
    "flake8 passes": Run("echo 'a = 1' > a.py", "flake8", None),
    "flake8 fails": Run("w a.py 'import os'", "flake8", "lint"),
    "pylint passes": Run("echo '\"\"\"A.\"\"\"' > a.py", "pylint a.py", None),
    "pylint fails": Run("w a.py 'import os'", "pylint a.py", "lint"),
    "mypy passes": Run("w a.py 'a: int = 1'", "mypy a.py", None),
    "mypy fails": Run("w a.py 'a: int = \"\"'", "mypy a.py", "compile_error"),
    "pre-commit passes": Run(_HOOK % "true", "pre-commit run -a", None),
    "pre-commit fails": Run(_HOOK % "false", "pre-commit run -a", "lint"),
    "cargo test passes": Run(_crate(""), "cargo test", None),
    "cargo test fails": Run(_crate("assert_eq!(3, 4)"), "cargo test", "test_failure"),
    "cargo test does not compile": Run(_crate("absent()"), "cargo test", "compile_error"),
    "cargo build warns": Run("crate 'fn main() { let error = 1; }'", "cargo build", None),
    "cargo clippy fails": Run("crate 'fn main() { let a = 1; }'", "cargo clippy -- -D warnings", "lint"),
    "cargo fmt fails": Run("crate 'fn main(){ }'", "cargo fmt --check", "lint"),
    "go test passes": Run(_go(""), "go test ./...", None),
    "go test fails": Run(_go("t.Fatal(3)"), "go test -v ./...", "test_failure"),
    "go test panics": Run(_go("panic(3)"), "go test ./...", "test_failure"),
    "go test does not compile": Run(_go("absent()"), "go test ./...", "compile_error"),
    "go vet passes": Run(_go(""), "go vet ./...", None),
    "go vet fails": Run(_go("t.Logf(\"%d\", \"a\")"), "go vet ./...", "compile_error"),
    "javac passes": Run("w A.java 'class A {}'", "javac A.java", None),
    "javac fails": Run("w A.java 'class A { int a = total; }'", "javac A.java", "compile_error"),
    "java throws": Run("w A.java 'class A { public static void main(String[] a) { a[1].length(); } }'", "java A.java", "runtime_error"),
    "maven passes": Run(_maven(""), "mvn -B -o test", None),
    "maven fails": Run(_maven("org.junit.jupiter.api.Assertions.assertEquals(3, 4);"), "mvn -B -o test", "test_failure"),
    "maven does not compile": Run(_maven("absent();"), "mvn -q -o test", "compile_error"),
    "gcc warns": Run(_GOOD_C, "gcc -Wall a.c", None),
    "gcc fails": Run(_BAD_C, "gcc a.c", "compile_error"),
    "gcc does not link": Run("w a.c 'int f(); int main() { return f(); }'", "gcc a.c", "compile_error"),
    "make passes": Run(_GOOD_C + _MAKEFILE, "make", None),
    "make fails": Run(_BAD_C + _MAKEFILE, "make", "compile_error"),
    "make target": Run(_GOOD_C + _MAKEFILE, "make test", "usage"),
    "ctest passes": Run(_ctest("true"), "ctest", None),
    "ctest fails": Run(_ctest("false"), "ctest", "test_failure"),
    "just passes": Run(_py_test("") + "; w justfile test: '  pytest -q'", "just test", None),
    "just fails": Run(_py_test("") + "; w justfile test: '  pytest -q' '  exit 3'", "just test", "test_failure"),
    "tsc passes": Run(_GOOD_TS, "tsc --noEmit", None),
    "tsc fails": Run(_BAD_TS, "tsc --noEmit", "compile_error"),
    "tsc fails in colour": Run(_BAD_TS, "tsc --noEmit --pretty", "compile_error"),
    "npm build passes": Run(_GOOD_TS + _script("build", "tsc"), "npm run build", None),
    "npm build fails": Run(_BAD_TS + _script("build", "tsc"), "npm run build", "compile_error"),
    "npm lacks a program": Run("true" + _script("test", "avax"), "npm test", "missing_program"),
    "npm lacks a script": Run("true" + _script("test", "jest"), "npm run lint", "usage"),
    "pnpm test fails": Run(_js(_THROWS) + _script("test", "jest"), "pnpm test", "test_failure"),
    "bun run fails": Run(_BAD_TS + _script("typecheck", "tsc"), "bun run typecheck", "compile_error"),
    "eslint passes": Run(_ESLINT + "w a.js 1", "eslint a.js", None),
    "eslint warns": Run(_ESLINT + "w a.js 'let a'", "eslint a.js", None),
    "eslint warns too much": Run(_ESLINT + "w a.js 'let a'", "eslint --max-warnings 0 a.js", "lint"),
    "eslint fails": Run(_ESLINT + "w a.js total", "eslint a.js", "lint"),
    "biome passes": Run("w a.js 'export const a = 1;'", "biome lint a.js", None),
    "biome fails": Run("w a.js 'debugger;'", "biome lint a.js", "lint"),
    "biome format fails": Run("w a.js 'export const a=1'", "biome check a.js", "lint"),
    "prettier passes": Run("echo 'a = 1;' > a.js", "prettier --check .", None),
    "prettier fails": Run("w a.js a=1", "prettier --check .", "lint"),
    "shellcheck fails": Run("echo -e '#!/bin/sh\\necho $1' > a.sh", "shellcheck a.sh", "lint"),
    "jest passes": Run(_js('it("logs", () => console.error(new Error("x")))'), "jest", None),
    "jest fails": Run(_js(_THROWS), "jest", "test_failure"),
    "jest cannot load a suite": Run(_js(_MISSING), "jest", "missing_module"),
    "vitest passes": Run(_js(""), "vitest run --globals", None),
    "vitest fails": Run(_js(_THROWS), "vitest run --globals", "test_failure"),
    "vitest cannot load a suite": Run(_js(_MISSING), "vitest run --globals", "missing_module"),
    "mocha passes": Run(_js(""), "mocha", None),
    "mocha fails": Run(_js(_THROWS), "mocha", "test_failure"),
    "node test passes": Run(_js("", _NODE_TEST), "node --test", None),
    "node test fails": Run(_js(_THROWS, _NODE_TEST), "node --test", "test_failure"),
    "node script": Run("w a.js 'null.total'", "node a.js", "runtime_error"),
    "bun test passes": Run(_js(""), "bun test", None),
    "bun test fails": Run(_js(_THROWS), "bun test", "test_failure"),
    "bun test cannot load a suite": Run(_js(_MISSING), "bun test", "missing_module"),
    "minitest passes": Run(_minitest(1), "ruby a_test.rb", None),
    "minitest fails": Run(_minitest(2), "ruby a_test.rb", "test_failure"),
    "prove passes": Run("w t/a.t 'use Test::More tests => 1; is(1, 1, \"total\")'", "prove", None),
    "prove fails": Run("w t/a.t 'use Test::More tests => 1; is(1, 2, \"total\")'", "prove", "test_failure"),
    "git rebase passes": Run(_BRANCHES % "g", "git rebase main", None),
    "git rebase conflicts": Run(_BRANCHES % "f", "git rebase main", "version_control"),
    "git merge conflicts": Run(_BRANCHES % "f", "git merge main", "version_control"),
    "git push passes": Run(_REMOTE, "git push origin main", None),
    "git push is rejected": Run(_REMOTE + "; git push origin main; git commit --amend --allow-empty -m b", "git push origin main", "version_control"),
    "git commit has nothing": Run("repo", "git commit -m a", "version_control"),
    "git log of nothing": Run("repo", "git log absent", "version_control"),
    "ls of nothing": Run("", "ls absent", "missing_file"),
    "curl is refused": Run("", "curl -sS 127.0.0.1:$CLOSED", "network"),
}
# fmt: on
