import json
import tomllib

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from harnez.checks import data
from harnez.checks.data import toml_line_numbers
from tests.checks.support import violations

POST = """\
+++
title = "A = [b] # c"  # it's "fine"
date = 2025-01-31
edited = 2025-01-31 09:00:00Z
summary = '''
tags = ["not a field"]
'''
tags = [
    "storage",  # ]
    "securty",
]

[[extra."see also"]]
kind = "note"
[[extra."see also"]]
kind = "notes"
+++

Text
"""


@pytest.fixture
def check(harnez):
    harnez.configure(
        '[[checks.frontmatter]]\nglob = "*.md"\nschema = "s.json"\n'
        'vocabularies = { tags = ["storage", "security"], "extra.see also.kind" = ["note"] }'
    )

    def run(page, schema=None):
        harnez.write("s.json", json.dumps(schema or {}))
        harnez.write("a.md", page)
        return [(v["field"], v["instruction"]) for v in violations("frontmatter")]

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_toml_is_checked_and_each_violation_names_its_line(check, encoding):
    schema = {"required": ["title"], "properties": {"date": {"type": "string", "format": "date"}}}
    found = check(f"\n{POST}".replace("\n", "\r\n").encode(encoding), schema)
    assert [(field, text[:7]) for field, text in found] == [
        ("tags[1]", "line 11"),
        ("extra.see also[1].kind", "line 17"),
    ]
    assert check(POST.replace("securty", "security").replace("notes", "note"), schema) == []


def test_examples_in_an_instruction_are_toml(check):
    schema = {"required": ["authors"], "properties": {"authors": {"type": "array"}}}
    ((_, text),) = check("+++\n+++", schema)
    assert 'Add "authors =" to the front matter, with a list, like ["a", "b"]' in text
    assert check('+++\nauthors = ["a", "b"]\n+++', schema) == []


@pytest.mark.parametrize(
    ("page", "says"),
    [
        ("\n+++\na = 1\nstatus = draft\n+++\n", "not valid TOML: Invalid value (at line 4"),
        ("+++\na = 1\n---\n", 'Add a line "+++"'),
        (f"+++\na = '{'x' * 300_000}'\n+++\n", "larger than 256 KB"),
        (f"+++\na = {'[' * 5000}{']' * 5000}\n+++\n", "nested too deeply"),
        (f"+++\n{'a.' * 40}a = 1\n+++\n", "nested too deeply"),
        (f"+++\n{'a.' * 100_000}a = 1\n+++\n", "nested too deeply"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_broken_toml_gets_one_instruction(check, monkeypatch, page, says):
    monkeypatch.setattr(data, "CPU_TIMEOUT", 0.2)
    ((field, text),) = check(page)
    assert (field, says in text) == ("front matter", True)


texts = st.text("a.=#\"'\\[]{},\n é", max_size=5)
values = st.recursive(
    texts | st.integers() | st.datetimes(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=10,
)


def field_paths(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from field_paths(item, (*path, key))


@given(st.dictionaries(texts, values, max_size=4))
def test_every_field_of_any_toml_has_a_line(fields):
    text = tomlkit.dumps(fields)
    assert set(toml_line_numbers(text)) == set(field_paths(tomllib.loads(text)))
