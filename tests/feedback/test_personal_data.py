import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnez.feedback.personal_data import personal_data_in, scrub

REFUSED = {
    "email": ["a.b+c@example.com", "(José@exämple.org)", "x@163.example.", "a\uff20example.com"],
    "phone": [
        "+1 415 555 0132",
        "+14155550132",
        "+44 (0)20 7946 0958",
        "(415) 555-0132",
        "415-555-0132.",
        "415.555.0132",
        "415\u2011555\u20110132",
        "1-800-555-0132",
        "020 7946 0958",
        "01 99 00 12 34",
        "phone: 4155550132",
        "call me on 555-0132",
    ],
    "ssn": ["000-12-3456", "000 12 3456", "SSN 000123456"],
    "url_query": [
        "https://example.com/a?b=1",
        "(http://example.com?token)",
        "example.com/find?q=x",
        "GET /users?id=5",
    ],
    "html": [
        "<b>bold</b>",
        "<SCRIPT src=x",
        "one<br/>two",
        "<p>",
        '<a href="x">',
        "<img/src=x>",
        "<my-tag onclick=go()>",
        "<!-- note -->",
        "<!DOCTYPE html>",
    ],
}
HARMLESS = [
    "1.2.3, v10.15.7, 120.0.6099.109, 10.0.19045.3803, 1.0.0+20130313144700",
    "2026-12-25, 12/25/2026, 01.02.2026, 01-02-2026 10:30, 2026-12-25T10:30:00+01:00",
    "2026-01-05 0930 1200 rows",
    "List<int>, Map<K, V>, Vec<u8>, Option<A>, List<Table>, Vec<Span>, List<object>, Box<dyn Fn>",
    "File \"<stdin>\", line 1, in <module>: <class 'int'>",
    "if a < b and c > d, or i<a && b == c; sort </dev/null >out",
    "react@18.2.0, pkg@1.0.0-rc.one, @types/node, logo@2x.png, git@example.com:acme/widgets.git",
    "Is it https://example.com/docs#top? Or https://example.com/a? a?.b",
    "1735084800, 2147483647, 123456789, +3.14159265, 192.168.100.200, port 8080",
    "550e8400-e29b-41d4-a716-446655440000, CVE-2026-12345, the call 4155550132 failed",
]
SAMPLES = [(kind, text) for kind, texts in REFUSED.items() for text in texts]


@pytest.mark.parametrize(("kind", "text"), SAMPLES)
def test_each_kind_is_named_and_scrubbed(kind, text):
    assert personal_data_in(f"It said {text} then stopped") == [kind]
    scrubbed = scrub(f"It said {text} then stopped", 100)
    assert scrubbed.startswith("It said")
    assert text not in scrubbed
    assert not personal_data_in(scrubbed)


@pytest.mark.parametrize("text", HARMLESS)
def test_versions_dates_and_code_are_not_personal_data(text):
    assert personal_data_in(text) == []
    assert scrub(text, 1000) == text


def test_a_cut_leaves_no_half_address():
    assert scrub("Write to someone@example.com", 20) == "Write to [email]"


pieces = st.sampled_from([text for _, text in SAMPLES] + list("<>@?=-. 0\u200b")) | st.text()


@settings(max_examples=300)
@given(st.lists(pieces).map("".join), st.integers(1, 200))
def test_whatever_is_scrubbed_is_accepted(text, limit):
    scrubbed = scrub(text, limit)
    assert len(scrubbed) <= limit
    assert not personal_data_in(scrubbed)
