import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.redact import REDACTED, fingerprints, redact, secret_values
from harnez.redact.known_values import MAX_FINGERPRINTS
from tests.redact.samples import PLACED_SAMPLES, fill

KEY = bytes(range(32))


def error_of(command, error, patterns=()):
    stored = json.dumps(fingerprints(secret_values(command, patterns), KEY))
    return redact(error, patterns, json.loads(stored), KEY)


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("API_TOKEN=swordfish ./deploy.sh", "token «swordfish» is expired: «swordfish»."),
        ("mysql -phunter2", "unknown option -p«hunter2»"),
        ("app --password 'a b; c'", "cannot use «a b»; «c»"),
        (r"PASSWORD=pa\$\$word app", "'«pa$$word»' was refused"),
        (r"app --password 'it'\''s-me'", 'got "«it\'s-me»"'),
        ("psql postgres://me:p%40ss1@db", "no login with «p@ss1»"),
        ("app --token a+b/c=d1", "GET /?t=«a%2Bb%2Fc%3Dd1» 401"),
        ("curl -H 'Cookie: a=b; sid=k3j4h5g6'  x", "no session «k3j4h5g6»"),
        ("API_KEY=k3j4h5g6f7 app", "no file cache_«k3j4h5g6f7»x.json"),
        ("PASSWORD=pässwörd app", "é «pässwörd» é"),
        ("""ssh host 'app --token '"'"'swordfish'"'"''""", "bad: «swordfish»"),
    ],
)
def test_a_commands_value_is_masked_in_its_error(command, error):
    parts = error.replace("»", "«").split("«")
    assert error_of(command, "".join(parts)) == REDACTED.join(parts[::2])


@pytest.mark.parametrize("sample", PLACED_SAMPLES)
def test_every_kinds_value_is_masked_in_the_error(sample):
    command, secrets = fill(sample)
    error = f"refused: {' and '.join(secret_values(command))}"
    assert all(secret in error for secret in secrets)
    assert not [secret for secret in secrets if secret in error_of(command, error)]


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("API_KEY=x make", "exit x"),
        ("PGPASSWORD=postgres psql", 'role "postgres" does not exist'),
        ("PASSWORD=5432 app", "port 5432 is closed"),
        ("PASSWORD=port app", "cannot import reports"),
        ("API_KEY=$KEY make", "$KEY is empty"),
        (f"API_KEY={REDACTED} make", "REDACTED"),
    ],
)
def test_a_short_or_common_value_leaves_the_error_readable(command, error):
    assert error_of(command, error) == error


def test_a_colour_code_does_not_hide_a_value():
    assert error_of("PASSWORD=fish app", "no \x1b[31mfish\x1b[0m") == f"no {REDACTED}"


def test_the_values_are_those_that_are_masked():
    assert secret_values("A=1 API_KEY=abc app --pin 1234", [r"pin \K\d+"]) == ["abc", "1234"]
    assert secret_values("git status") == []
    assert secret_values("API_KEY=abc app", ["("]) == ["abc"]


def test_a_fingerprint_is_small_and_useless_without_its_key():
    (ours,), (theirs,) = (fingerprints(["swordfish"], key) for key in (KEY, b"another"))
    assert len(ours) < 24 and ours.split(":")[2] != theirs.split(":")[2]
    assert redact("a swordfish", (), [ours], b"another") == "a swordfish"
    checksums = {fingerprints(["swordfish"], bytes([n]))[0].split(":")[1] for n in range(1, 256)}
    assert len(checksums) > 128
    with pytest.raises(ValueError, match="without a key"):
        fingerprints(["swordfish"], b"")


def test_a_command_full_of_secrets_gives_a_bounded_state():
    assert len(fingerprints([f"value{n}" for n in range(999)], KEY)) == MAX_FINGERPRINTS


@given(
    value=st.from_regex(r"[a-zé]{7,30}[0-9]", fullmatch=True),
    around=st.lists(st.text(), min_size=2),
)
def test_a_long_value_is_found_whatever_surrounds_it(value, around):
    assert value not in redact(value.join(around), (), fingerprints([value], KEY), KEY)
