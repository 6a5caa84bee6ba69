import json
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Mount, Route
from starlette.testclient import TestClient

from harnez.feedback import FileStorage, create_feedback_app, endpoint
from tests.feedback.service import OPERATOR, SECRET, MemoryStorage, serving, token

EC_KEY = ec.generate_private_key(ec.SECP256R1())
JWKS = {"keys": [{**jwt.algorithms.ECAlgorithm.to_jwk(EC_KEY.public_key(), True), "kid": "one"}]}


class Api:
    def __init__(self, **options):
        self.storage = MemoryStorage()
        options = {"audience": "billing", "key": SECRET, "storage": self.storage, **options}
        self.client = TestClient(create_feedback_app(**options))

    def post(self, bearer=None, content=None, **fields):
        return self.client.post(
            "/api/feedback",
            content=content or json.dumps({"summary": "Totals are off", **fields}),
            headers={"Authorization": f"Bearer {token() if bearer is None else bearer}"},
        )


def pem(key):
    return key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


def test_the_operator_comes_from_the_token_never_from_the_body():
    api = Api()
    claimed = dict.fromkeys(["email", "reported_by", "id", "status"], "other@example.com")
    response = api.post(context="List<int> in 1.2.3", error_code=404, tool_name="", **claimed)
    (entry,) = api.storage.entries
    assert (response.status_code, response.json()) == (201, {"short_id": entry.id})
    assert (entry.reported_by, entry.body, entry.error_code) == (
        OPERATOR,
        "List<int> in 1.2.3",
        "404",
    )
    assert "other@" not in entry.model_dump_json()


BAD_TOKENS = {
    "none": lambda: "",
    "junk": lambda: "a.b.c",
    "another key": lambda: token("other" * 8),
    "unsigned": lambda: token(None, "none"),
    "another algorithm": lambda: token(EC_KEY, "ES256"),
    "expired": lambda: token(exp=time.time() - 2),
    "never expires": lambda: token(exp=None),
    "not yet valid": lambda: token(nbf=time.time() + 3000),
    "another audience": lambda: token(aud="shipping"),
    "no audience": lambda: token(aud=None),
    "no email": lambda: token(email=None),
    "unverified email": lambda: token(email_verified=False),
}


@pytest.mark.parametrize("case", BAD_TOKENS)
def test_a_bad_token_is_refused(case):
    api = Api()
    assert api.post(BAD_TOKENS[case]()).status_code == 401
    assert api.storage.entries == []


def test_the_issuer_is_checked_when_one_is_given():
    api = Api(issuer="ours")
    assert [api.post(token(iss=iss)).status_code for iss in ("ours", "x", None)] == [201, 401, 401]


def test_a_public_key_accepts_only_its_own_algorithms():
    rsa_key = rsa.generate_private_key(65537, 2048)
    keys = {"ES256": EC_KEY, "RS256": rsa_key, "EdDSA": ed25519.Ed25519PrivateKey.generate()}
    for algorithm, key in keys.items():
        api = Api(key=pem(key))
        assert [api.post(t).status_code for t in (token(key, algorithm), token())] == [201, 401]
    narrowed = Api(key=pem(rsa_key), algorithms=["PS256"])
    assert narrowed.post(token(rsa_key, "RS256")).status_code == 401


def test_keys_come_from_a_jwks_or_its_address():
    tokens = [token(EC_KEY, "ES256", h) for h in ({"kid": "one"}, None, {"kid": "two"})]
    with serving(Starlette(routes=[Route("/keys", lambda _: JSONResponse(JWKS))])) as url:
        for jwks in (JWKS, f"{url}/keys"):
            api = Api(key=None, jwks=jwks)
            statuses = [api.post(t).status_code for t in (*tokens, token(headers={"kid": "one"}))]
            assert statuses == [201, 201, 401, 401]
        assert Api(key=None, jwks=f"{url}/gone").post(tokens[0]).status_code == 503


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"key": None}, "either a key or a JWKS"),
        ({"jwks": JWKS}, "either a key or a JWKS"),
        ({"key": "short"}, "shorter than 32 bytes"),
        ({"key": json.dumps(JWKS)}, "not a usable public key"),
        ({"key": pem(EC_KEY), "algorithms": ["HS256"]}, "does not fit the key"),
        ({"algorithms": ["none"]}, "does not fit the key"),
        ({"key": None, "jwks": "http://keys.invalid"}, "must use https"),
        ({"key": None, "jwks": {"keys": []}}, "no usable public key"),
        ({"key": None, "jwks": JWKS["keys"]}, "no usable public key"),
        ({"audience": ""}, "give the audience"),
    ],
)
def test_it_does_not_start_with_settings_that_verify_nothing(options, message):
    with pytest.raises(ValueError, match=message):
        Api(**options)


def test_personal_data_is_refused_by_field_and_kind_without_being_repeated():
    api = Api()
    response = api.post(summary="Mail a@example.com", context="<b>415-555-0132</b>")
    assert response.status_code == 422
    assert response.json()["found"] == {"summary": ["email"], "context": ["html", "phone"]}
    assert "context — it holds HTML and a phone number" in response.json()["message"]
    assert "a@example.com" not in response.text
    assert api.storage.entries == []


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"content": "{"}, 400),
        ({"content": "[]"}, 400),
        ({"content": "[" * 100_000}, 400),
        ({"summary": "\ud800"}, 400),
        ({"summary": " "}, 422),
        ({"kind": "rant"}, 422),
        ({"context": "x" * 10_001}, 422),
        ({"padding": "x" * 140_000}, 413),
    ],
)
def test_a_bad_request_is_refused_with_an_instruction(request_, status):
    api = Api()
    response = api.post(**request_)
    assert response.status_code == status
    assert response.json()["message"].startswith("/api/feedback:")
    assert api.storage.entries == []


def test_each_operator_has_a_rate_limit_that_expires(monkeypatch):
    api = Api(rate_limit=2)
    assert [api.post().status_code for _ in range(3)] == [201, 201, 429]
    assert 0 < int(api.post().headers["Retry-After"]) <= 60
    assert api.post(token(email="other@example.com")).status_code == 201
    monkeypatch.setattr(endpoint, "_WINDOW_SECONDS", 0)
    assert api.post().status_code == 201


def test_a_storage_that_fails_is_not_answered_with_an_id(harnez):
    response = Api(storage=FileStorage(harnez.write("a-file"))).post()
    assert (response.status_code, response.json()["error"]) == (503, "unavailable")


def test_mounted_it_stores_entry_files_that_only_their_operator_can_look_up(harnez):
    app = Starlette(routes=[Mount("/v1", create_feedback_app(audience="billing", key=SECRET))])
    client = TestClient(app, headers={"Authorization": f"Bearer {token()}"})
    fields = {"summary": "Off", "context": "--password " + "hunter2"}
    route = "/v1/api/feedback/" + client.post("/v1/api/feedback", json=fields).json()["short_id"]
    assert "hunter2" not in (harnez.project / ".harnez/feedback/off.md").read_text()
    assert client.get(route).json()["status"] == "open"
    other = {"Authorization": f"Bearer {token(email='other@example.com')}"}
    assert client.get(route, headers=other).status_code == 404


def test_serve_does_not_start_without_a_key(harnez, refused):
    serve = ("feedback", "serve", "--audience", "billing")
    assert "give either a key or a JWKS" in refused(*serve)
    assert "is not JSON" in refused(*serve, "--jwks", str(harnez.write("keys.json", "{")))
