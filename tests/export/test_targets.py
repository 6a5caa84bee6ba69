import pytest

from harnez.config.schema import Export
from harnez.core.errors import HarnezError
from harnez.export import targets
from harnez.export.continuous import export_configured
from harnez.export.targets import read_headers
from tests.export.receiver import serving
from tests.export.records import call


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff# ours\r\nAuthorization: Basic a,b=\r\n\r\nX-Team : tools\r\n",
        "authorization=Basic%20a%2Cb=,x-team=tools",
        '{"Authorization": "Basic a,b=", "X-Team": "tools"}\n',
    ],
)
def test_headers_are_read_as_people_and_helpers_write_them(harnez, content):
    path = harnez.write(harnez.home / "headers", content)
    expected = {"authorization": "Basic a,b=", "x-team": "tools"}
    assert read_headers(Export(otlp_headers_file="~/headers")) == expected
    assert read_headers(Export(otlp_headers_command=f"cat {path}")) == expected


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("echo zebra", "no valid headers"),
        ("echo 'a b: zebra'", "no valid headers"),
        ("""echo '{"a": ["zebra"]}'""", "no valid headers"),
        ("true", "no valid headers"),
        ("echo a: zebra; echo zebra >&2; exit 3", "exited with 3"),
    ],
)
def test_bad_headers_send_nothing_and_are_not_quoted(receiver, capfd, command, words):
    call()
    (problem,) = export_configured(Export(otlp_endpoint=receiver.url, otlp_headers_command=command))
    assert words in problem.text and "zebra" not in f"{problem}{capfd.readouterr()}"
    assert receiver.requests == []


def test_a_missing_file_and_a_command_that_hangs_are_named(monkeypatch):
    with pytest.raises(HarnezError, match=r"otlp_headers_file.*cannot be read"):
        read_headers(Export(otlp_headers_file="~/absent"))
    monkeypatch.setattr(targets, "COMMAND_TIMEOUT", 0.05)
    with pytest.raises(HarnezError, match="did not end"):
        read_headers(Export(otlp_headers_command="exec sleep 60"))


def test_the_headers_go_to_the_configured_receiver_alone_and_are_not_stored(harnez, receiver, cli):
    call()
    harnez.write(harnez.home / "headers", "X-Key: zebra\n")
    harnez.configure_user(
        f'[export]\notlp_endpoint = "{receiver.url}"\n'
        'otlp_headers_command = "echo ran >> ~/runs; cat ~/headers"'
    )
    with serving() as other:
        cli("export", "otlp", "--endpoint", other.url)
    harnez.ok("daemon", "export")
    assert cli("export", "otlp") == "Sent 0 calls and 0 ratings.\n"
    assert [sent["X-Key"] for _, sent in other.requests + receiver.requests] == [None, "zebra"]
    assert (harnez.home / "runs").read_text() == "ran\n"
    assert b"zebra" not in harnez.stored_bytes()
