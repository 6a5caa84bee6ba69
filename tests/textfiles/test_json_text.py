import json

from hypothesis import given
from hypothesis import strategies as st

from harnez.textfiles.json_text import JsonText

_TEXT = st.text(alphabet='a"\\/*,{}[]:\né ', max_size=6)
_VALUES = st.recursive(
    st.none() | st.integers() | _TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT, inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(_VALUES, max_size=3), _VALUES, st.booleans(), st.sampled_from([None, 2, "\t"]))
def test_what_is_added_is_there_and_removing_it_restores_the_text(items, new, first, indent):
    text = "/* a, [ */ " + json.dumps({"list": items}, indent=indent) + " // end"
    edited = JsonText(text)
    edited.add(["list"], new, first=first)
    edited.add([], new, "key")
    assert edited.value == {"list": [new, *items] if first else [*items, new], "key": new}
    edited.remove(["list", 0 if first else len(items)])
    edited.remove(["key"])
    assert edited.text == text


def test_a_comment_beside_a_removed_item_stays_a_comment():
    edited = JsonText("[1, // one\n 2 // two\n, 3]")
    edited.remove([1])
    assert edited.value == [1, 3]
    assert "// one" in edited.text


def test_trailing_commas_are_read_where_allowed_and_stay_valid():
    text = '{"a": ",}", "list": [1, /* one */ ],\n}'
    edited = JsonText(text, trailing_commas=True)
    edited.add([], 2, "b")
    assert edited.value == {"a": ",}", "list": [1], "b": 2}
    edited.remove(["b"])
    assert edited.text == text
    edited.remove(["list", 0])
    assert edited.text == '{"a": ",}", "list": [ /* one */ ],\n}'
