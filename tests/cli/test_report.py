import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from harnez.cli.report import code_span, markdown_sentence
from harnez.core.text import printable

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"`` |*_~<>[]()\\&#@:.$!-\n\r\x1b", "a", "Run", "www.a.bc", "http://a", "<b>", "GH-1"]
texts = st.lists(st.sampled_from(PIECES) | st.characters(), min_size=1).map("".join)


def live_parts(markdown):
    """Return the kinds of markup in a text but for code spans, and its text outside those."""
    tokens = [each for token in PARSER.parse(markdown) for each in token.children or [token]]
    kinds = {re.sub("_(open|close)$", "", token.type) for token in tokens}
    prose = "\0".join(token.content for token in tokens if token.type == "text")
    return kinds - {"text", "code_inline"}, prose


@given(texts)
def test_a_code_span_shows_exactly_its_text(text):
    (inline,) = PARSER.parseInline(f"a {code_span(text)} b")
    assert [token.content for token in inline.children] == ["a ", printable(text), " b"]


@given(texts)
def test_a_sentence_has_only_plain_words_outside_its_code_spans(text):
    kinds, prose = live_parts(f"Note {markdown_sentence(text)}")
    assert kinds == {"paragraph"}
    assert re.fullmatch(r"[A-Za-z(),.:;' \0-]*", prose)
    assert not re.search(r"[.:]\w", prose)


def test_an_ordinary_sentence_is_unchanged():
    text = "The project's set-up (see `a b`): instead of `make | tail`, run `make`."
    assert markdown_sentence(text) == text
