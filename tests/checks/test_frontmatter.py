import json
import socket

import pytest

from harnez.checks import schemas
from harnez.cli.check import check as check_command
from harnez.core.errors import HarnezError
from tests.checks.support import commands, commit_all, first_option, locations, violations

TABLE = '[[checks.frontmatter]]\nglob = "docs/**/*.md"\nschema = "schemas/doc.json"\n'


@pytest.fixture
def check(harnez):
    harnez.configure(TABLE)

    def run(schema, fields):
        harnez.write("schemas/doc.json", json.dumps(schema))
        harnez.write("docs/a.md", f"---\n{fields}\n---\nText\n")
        return violations("frontmatter")

    return run


@pytest.mark.parametrize(
    ("field_schema", "value", "says", "fixed"),
    [
        ({"enum": ["final", "draft"]}, "drft", "one of: draft, final", "draft"),
        ({"enum": [1, True]}, "x", "one of: 1, true", "true"),
        ({"const": "note"}, "x", 'Write "note"', "note"),
        ({"type": "string"}, "1.5", 'the number 1.5. Write text, in "double quotes"', '"1.5"'),
        ({"type": "string"}, "", "has no value", "x"),
        ({"type": "integer"}, "x", "a whole number", "3"),
        ({"type": ["boolean", "null"]}, "x", "true or false or null", "true"),
        ({"type": "array"}, "x", "a list, like [a, b]", "[a, b]"),
        ({"type": "object"}, "x", "like {name: value}", "{name: value}"),
        ({"type": "string", "format": "date"}, "1/2/25", "like 2025-01-31", "2025-01-31"),
        ({"format": "email"}, "x", "like name@example.com", "name@example.com"),
        ({"format": "ipv4"}, "x", "a valid ipv4", "127.0.0.1"),
        ({"pattern": "^A-\\d+$", "examples": ["A-1"]}, "x", 'like "A-1"', "A-1"),
        ({"minLength": 3}, "x", "at least 3 characters, not 1", "xxx"),
        ({"maxItems": 1}, "[a, b]", "at most 1 item, not 2", "[a]"),
        ({"minProperties": 1}, "{}", "at least 1 field", "{a: b}"),
        ({"minimum": 2}, "1", "at least 2", "2"),
        ({"maximum": 2}, "3", "at most 2", "2"),
        ({"exclusiveMinimum": 2}, "2", "above 2", "3"),
        ({"exclusiveMaximum": 2}, "2", "below 2", "1"),
        ({"multipleOf": 5}, "3", "a multiple of 5", "5"),
        ({"uniqueItems": True}, "[a, a]", "each item once", "[a]"),
        ({"anyOf": [{"type": "integer"}, {"const": "all"}]}, "x", 'number, or "all"', "all"),
        ({"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}, "{}", "the field b", "{b: 1}"),
        ({"contains": {"const": "a"}}, "[b]", 'satisfy {"contains": {"const": "a"}}', "[a]"),
        ({"const": 1, "description": "The index sorts by it."}, "2", "; The index sorts", "1"),
    ],
)
def test_each_keyword_says_what_to_write_and_that_passes(check, field_schema, value, says, fixed):
    schema = {"properties": {"x": field_schema}}
    (violation,) = check(schema, f"title: T\nx: {value}")
    assert (violation["field"], violation["source"]) == ("x", "schemas/doc.json")
    assert violation["instruction"].startswith("line 3 ")
    assert says in violation["instruction"]
    assert check(schema, f"title: T\nx: {fixed}") == []


@pytest.mark.parametrize("field_schema", [False, {"not": {"const": 1}}])
def test_a_forbidden_field_is_to_be_removed(check, field_schema):
    schema = {"properties": {"x": field_schema}}
    (violation,) = check(schema, "title: T\nx: 1")
    assert violation["field"] == "x"
    assert "Remove it" in violation["instruction"]
    assert check(schema, "title: T") == []


def test_an_unknown_field_is_offered_the_closest_name(check):
    schema = {"properties": {"status": {}, "title": {}}, "additionalProperties": False}
    (violation,) = check(schema, "titel: T")
    assert check(schema, f"{first_option(violation)}: T") == []
    assert first_option(violation) == "title"


def test_a_missing_field_comes_with_its_options_even_from_another_file(harnez, check):
    harnez.write("schemas/more/status.yaml", "type: string\nenum: [draft, final]\n")
    schema = {
        "$id": "https://example.com/doc.json",
        "properties": {"status": {"$ref": "more/status.yaml"}},
        "required": ["status"],
        "dependentRequired": {"title": ["owner"]},
    }
    status, owner = check(schema, "title: T")
    assert 'Add "owner:" to the front matter, with a value' in owner["instruction"]
    assert check(schema, f"title: T\nowner: me\nstatus: {first_option(status)}") == []


def test_a_file_without_front_matter_learns_all_that_it_needs_at_once(harnez, check):
    schema = {"required": ["title", "date"], "properties": {"date": {"type": "string"}}}
    check(schema, "")
    harnez.write("docs/a.md", "# Title\n")
    assert locations(violations("frontmatter")) == [
        "docs/a.md:front matter",
        "docs/a.md:title",
        "docs/a.md:date",
    ]
    assert check(schema, "title: T\ndate: 2025-01-31") == []


def test_broken_yaml_passes_once_it_is_quoted(check):
    assert "line 2 is not valid YAML" in check({}, "title: a: b")[0]["instruction"]
    assert check({}, 'title: "a: b"') == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tags.txt", "\ufeff# Topics\r\nstorage\r\n\r\nsecurity\r\n"),
        ("tags.json", '["storage", "security"]'),
        ("tags.yaml", "storage: Disks\nsecurity: Secrets\n"),
    ],
)
def test_a_vocabulary_governs_each_item_and_gives_the_closest_term(harnez, name, content):
    harnez.write(name, content)
    harnez.configure(
        '[checks.frontmatter]\nglob = "*.md"\n'
        f'vocabularies = {{ tags = "{name}", "meta.kind" = ["howto", "note"] }}\n'
    )
    text = "\ufeff\r\n---\r\ntags:\r\n  - storage\r\n  - {}\r\nmeta: {{kind: {}}}\r\n---\r\n"
    harnez.write("a.md", text.format("Securty", "notes"))
    tag, kind = found = violations("frontmatter")
    assert locations(found) == ["a.md:tags[1]", "a.md:meta.kind"]
    assert tag["instruction"].startswith('line 5 has "Securty"')
    assert (tag["source"], first_option(tag), first_option(kind)) == (name, "security", "note")
    harnez.write("a.md", text.format(first_option(tag), first_option(kind)))
    assert violations("frontmatter") == []


@pytest.mark.parametrize(
    ("content", "says"),
    [("3", "not a list of terms"), ("[a", "not valid YAML"), ("[&a x, *a]", "flat")],
)
def test_a_broken_vocabulary_is_named(harnez, content, says):
    harnez.configure('[[checks.frontmatter]]\nglob = "*.md"\nvocabularies.tags = "tags.yml"\n')
    harnez.write("a.md", "---\n---\n")
    harnez.write("tags.yml", content)
    assert says in violations("frontmatter")[0]["instruction"]
    harnez.write("tags.yml", "[x]")
    assert violations("frontmatter") == []


def test_a_remote_reference_is_never_fetched(harnez, check):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        (violation,) = check({"$ref": f"http://127.0.0.1:{server.getsockname()[1]}/s.json"}, "a: 1")
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "harnez fetches nothing" in violation["instruction"]
    harnez.write("schemas/s.json", "{}")
    assert check({"$ref": "s.json"}, "a: 1") == []


def test_no_path_leads_out_of_the_project(harnez, check):
    outside = harnez.write(harnez.home / "outside.json", '{"enum": ["private"]}')
    (harnez.project / "link.json").symlink_to(outside)
    for reference in ("../../outside.json", outside.as_uri(), "../link.json"):
        (violation,) = check({"$ref": reference}, "a: 1")
        assert "leads out of the project" in violation["instruction"]
    (harnez.project / "docs/b.md").symlink_to(outside)
    assert locations(check({}, "a: 1")) == ["docs/b.md:file"]
    (harnez.project / "docs/b.md").unlink()
    harnez.write("docs/b.md", "---\n---\n")
    assert check({}, "a: 1") == []
    for setting in ('schema = "../outside.json"', 'vocabularies.a = "../outside.json"'):
        harnez.configure(f'[[checks.frontmatter]]\nglob = "docs/*"\n{setting}\n')
        assert "leads out of the project" in violations("frontmatter")[0]["instruction"]


_DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}


@pytest.mark.parametrize(
    ("schema", "says", "fixed"),
    [
        ({"properties": {"x": {"pattern": "^(a+)+$"}}}, "stopped", {"pattern": "^a+$"}),
        ({"patternProperties": {"^(a+)+$": {}}}, "stopped", {"patternProperties": {"^a+$": {}}}),
        ({"$ref": "#/$defs/d0", "$defs": {**_DOUBLING, "d40": {}}}, "stopped", {}),
        ({"$ref": "#"}, "in a circle", {}),
        ({"$ref": "#/$defs/a"}, "leads nowhere", {"$ref": "#/$defs/a", "$defs": {"a": {}}}),
        ({"$ref": "gone.json"}, "no such file", {}),
        ({"$ref": "#/title", "title": "T"}, "cannot be applied", {"title": "T"}),
        ({"type": "text"}, "not valid JSON Schema", {"type": "object"}),
        ({"pattern": "("}, "not valid JSON Schema", {"pattern": "\\("}),
    ],
)
def test_a_schema_at_fault_is_reported_once(harnez, check, monkeypatch, schema, says, fixed):
    monkeypatch.setattr(schemas, "CPU_TIMEOUT", 0.5)
    fields = f"x: {'a' * 60}!\n{'a' * 60}!: 1"
    harnez.write("docs/b.md", f"---\n{fields}\n---\n")
    (violation,) = check(schema, fields)
    assert violation["path"].startswith("schemas/")
    assert says in violation["instruction"]
    assert check(fixed, fields) == []


def test_an_older_draft_is_read_as_that_draft(check):
    schema = {
        "$schema": "http://json-schema.org/draft-04/schema#",
        "properties": {"x": {"minimum": 2, "exclusiveMinimum": True}},
    }
    assert "above 2" in check(schema, "x: 2")[0]["instruction"]
    assert check(schema, "x: 3") == []


def test_paths_choose_among_the_files_that_a_table_covers(harnez, monkeypatch):
    harnez.configure(TABLE + 'exclude = ["docs/README.md"]\n')
    harnez.write("schemas/doc.json", "{}")
    harnez.write(".gitignore", "built.md\n")
    for name in ("a.md", "docs/b.md", "docs/sub/c d.md", "docs/README.md", "docs/built.md"):
        harnez.write(name, "Text\n")
    harnez.git("init", "-q")
    monkeypatch.chdir("docs")
    assert [v["path"] for v in violations("frontmatter")] == ["docs/b.md", "docs/sub/c d.md"]
    assert [v["path"] for v in violations("frontmatter", "sub", "../a.md")] == ["docs/sub/c d.md"]
    with pytest.raises(HarnezError, match="not a file or folder of this project"):
        check_command.main(["frontmatter", "gone.md"], standalone_mode=False)


def test_staged_judges_what_the_commit_will_hold(harnez, check):
    schema = {"required": ["title"]}
    harnez.git("init", "-q")
    harnez.write("docs/old.md", "Not touched by this commit\n")
    commit_all(harnez)
    check(schema, "other: 1")
    harnez.git("add", "docs/a.md")
    check(schema, "title: T")
    found = violations("frontmatter", "--staged")
    assert locations(found) == ["docs/a.md:title", "docs/a.md:staged"]
    harnez.call("sh", "-c", commands(found[1])[0], check=True)
    assert violations("frontmatter", "--staged") == []


def test_without_a_table_the_check_says_how_to_add_one(harnez):
    assert "Add a [[checks.frontmatter]] table" in violations("frontmatter")[0]["instruction"]
    harnez.configure(TABLE)
    harnez.write("schemas/doc.json", "{}")
    harnez.write("docs/a.md", "---\n---\n")
    assert violations("frontmatter") == []
