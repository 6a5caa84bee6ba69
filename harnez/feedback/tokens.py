"""Verify an operator's JWT. The key decides the algorithm; a token never does."""

import time
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import urlsplit

import jwt
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, rsa
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from harnez.feedback.api import LOOPBACK

_RSA = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512")
_BY_CURVE = {"secp256r1": "ES256", "secp384r1": "ES384", "secp521r1": "ES512"}
_ASYMMETRIC = (*_RSA, *_BY_CURVE.values(), "EdDSA")
_CLOCK_SKEW_SECONDS = 30


class Verifier:
    """Checks tokens. Settings that would accept none, or a forged one, raise `ValueError`."""

    def __init__(
        self,
        audience: str,
        key: str | bytes | None,
        jwks: str | Mapping[str, Any] | None,
        issuer: str | None,
        algorithms: Collection[str] | None,
    ) -> None:
        if bool(key) == bool(jwks):
            raise ValueError("give either a key or a JWKS, to verify tokens with")
        if not audience:
            raise ValueError("give the audience, or tokens meant for other services would pass")
        self._audience, self._issuer = audience, issuer
        self._key: Any
        self._key, fitting = _load_key(key) if key else (None, _ASYMMETRIC)
        self._algorithms = list(algorithms or fitting)
        if not set(self._algorithms) <= set(fitting):
            raise ValueError(f"the algorithm does not fit the key. Use: {', '.join(fitting)}")
        self._client = _jwks_client(jwks) if isinstance(jwks, str) and jwks else None
        self._keys = _load_jwks(jwks) if jwks and not self._client else []

    def claims(self, token: str) -> dict[str, Any]:
        """Return a valid token's claims, or raise `jwt.PyJWTError`. It may fetch the JWKS."""
        claims: dict[str, Any] = jwt.decode(
            token,
            self._key or self._key_for(token),
            algorithms=self._algorithms,
            audience=self._audience,
            issuer=self._issuer,
            # The issuer's clock may run a little ahead, but an expired token is expired.
            leeway=_CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "aud"]},
        )
        if int(claims["exp"]) <= time.time():
            raise jwt.ExpiredSignatureError("Signature has expired")
        return claims

    def _key_for(self, token: str) -> jwt.PyJWK:
        wanted = jwt.get_unverified_header(token).get("kid")
        try:
            if self._client and wanted:
                return self._client.get_signing_key(wanted)
            keys = self._client.get_jwk_set().keys if self._client else self._keys
        except (jwt.PyJWKSetError, OSError, ValueError) as error:
            raise jwt.PyJWKClientConnectionError("the JWKS cannot be read") from error
        found = [k for k in keys if wanted in (None, k.key_id) and k.public_key_use != "enc"]
        if len(found) != 1:
            raise jwt.InvalidTokenError("Its kid names no known key")
        return found[0]


def _load_key(key: str | bytes) -> tuple[Any, tuple[str, ...]]:
    data = key.encode() if isinstance(key, str) else key
    if b"-----BEGIN" in data or data.lstrip().startswith((b"{", b"ssh-", b"ecdsa-")):
        return _load_public_key(data)
    if len(data) < 32:
        raise ValueError("the secret is shorter than 32 bytes and could be guessed. Lengthen it")
    return data, tuple(f"HS{bits}" for bits in (256, 384, 512) if len(data) * 8 >= bits)


def _load_public_key(data: bytes) -> tuple[Any, tuple[str, ...]]:
    # Public text must never be taken for a shared secret: anyone could sign with it.
    try:
        key = load_pem_public_key(data)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if isinstance(key, rsa.RSAPublicKey) and key.key_size >= 2048:
        return key, _RSA
    if isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name in _BY_CURVE:
        return key, (_BY_CURVE[key.curve.name],)
    if isinstance(key, ed25519.Ed25519PublicKey | ed448.Ed448PublicKey):
        return key, ("EdDSA",)
    raise ValueError(
        'the key is not a usable public key. Use PEM ("BEGIN PUBLIC KEY") with RSA of 2048 bits or '
        "more, EC or EdDSA; give JSON keys as a JWKS"
    )


def _jwks_client(url: str) -> jwt.PyJWKClient:
    address = urlsplit(url)
    if address.scheme != "https" and (address.scheme != "http" or address.hostname not in LOOPBACK):
        raise ValueError("the JWKS address must use https, or its keys could be swapped on the way")
    return jwt.PyJWKClient(url, timeout=5)


def _load_jwks(jwks: object) -> list[jwt.PyJWK]:
    try:
        keys = jwt.PyJWKSet.from_dict(dict(jwks)).keys if isinstance(jwks, Mapping) else []
    except jwt.PyJWTError:
        keys = []
    if not any(key.algorithm_name in _ASYMMETRIC for key in keys):
        raise ValueError('the JWKS holds no usable public key. Use the form {"keys": [...]}')
    return keys
