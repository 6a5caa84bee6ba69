import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnez.core.errors import HarnezError
from harnez.textfiles.blocks import Markers, read_block, reads_alike, with_block, without_block

MARKERS = Markers("<!-- b -->", "<!-- e -->", markdown=True)
BLOCK = b"<!-- b -->\nnew\n<!-- e -->\n"


def written(data, content="new\n"):
    return with_block(data, MARKERS, content, "FILE")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"", BLOCK),
        (b"mine", b"mine\n\n" + BLOCK),
        (b"mine\n\n", b"mine\n\n" + BLOCK),
        (b"caf\xc3\xa9\r\n", b"caf\xc3\xa9\r\n\r\n" + BLOCK.replace(b"\n", b"\r\n")),
        (b"a\r\n<!--B-->\nold\n <!-- e -->", b"a\r\n<!--B-->\nnew\n <!-- e -->"),
        (b"\xef\xbb\xbf" + BLOCK.replace(b"new", b"old"), b"\xef\xbb\xbf" + BLOCK),
        (b"Look for `<!-- b -->`.\n", b"Look for `<!-- b -->`.\n\n" + BLOCK),
        (b"```\n" + BLOCK + b"```\n", b"```\n" + BLOCK + b"```\n\n" + BLOCK),
        (b"```\nnever closed\n", b"```\nnever closed\n\n" + BLOCK),
    ],
)
def test_the_block_is_written_once_and_nothing_else_changes(before, after):
    assert written(before) == after == written(after)


@pytest.mark.parametrize("codec", ["utf-16", "cp1252"])
def test_a_file_in_another_encoding_is_refused(codec):
    with pytest.raises(HarnezError, match="FILE:file — line 1 is not UTF-8"):
        written("é\n".encode(codec))


@pytest.mark.parametrize("order", ["b", "e", "eb", "bbe", "bee", "bebe"])
def test_broken_markers_are_reported_with_their_lines(order):
    data = "mine\n" + "".join(f"<!-- {letter} -->\n" for letter in order)
    with pytest.raises(HarnezError, match=f"FILE:line 2 — .* on line {len(order) + 1}\\. "):
        written(data.encode())


PIECES = [b"\n", b"\r\n", b"\r", b"text", b" ", b"\xef\xbb\xbf", b"\x0c", b"\xc2\x85"]
TRAPS = [b"<!-- b -->\n", b"<!-- e -->\n", b"<!-- b -->", b"```\n", b"~~~~\n", b"\xff\xfe"]
plain_text = st.lists(st.sampled_from(PIECES)).map(b"".join)
contents = st.lists(st.sampled_from(["x", "", "é \u2028"])).map(
    lambda lines: "".join(f"{line}\n" for line in lines)
)


@given(plain_text, plain_text, contents)
def test_every_byte_around_the_markers_stays(before, after, content):
    head, tail = before + b"\n<!-- b -->\n", b"<!-- e -->\n" + after
    assert written(head + b"old\n" + tail, content) == head + content.encode() + tail


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES + TRAPS) | st.binary(max_size=3)).map(b"".join), contents)
def test_any_file_is_refused_or_ends_with_one_stable_block(data, content):
    try:
        had_block = read_block(data, MARKERS, "FILE") is not None
        result = written(data, content)
    except HarnezError as error:
        assert str(error).startswith("FILE:")
        return
    assert reads_alike(read_block(result, MARKERS, "FILE"), content)
    assert written(result, content) == result
    assert had_block or result.startswith(data)


def test_a_block_is_taken_out_however_its_markers_are_spelled():
    assert without_block(b"a\r\n<!--B-->\r\nold\n <!-- e -->\nz", MARKERS, "FILE") == b"a\r\nz"
    assert without_block(b"mine", MARKERS, "FILE") == b"mine"


@pytest.mark.parametrize(
    ("one", "other", "is_alike"),
    [
        ("- a b\n- c\n", "\n- a\n  b\n\n- c\n\n", True),
        ("a b", "ab", False),
        ("a:\n\n    if x:\n      y\n", "a:\n\n    if x:\n    y\n", False),
        ("```\na\nb\n```\n", "```\na b\n```\n", False),
    ],
)
def test_only_the_spacing_of_prose_makes_no_difference(one, other, is_alike):
    assert reads_alike(one, other) == is_alike
