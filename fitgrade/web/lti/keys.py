"""The tool's own key, and the platforms' public keys."""

import hashlib
import math
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from fitgrade.lms.http import ServiceError, request_once
from fitgrade.web.lti.vocabulary import Json, items, text
from generator.errors import UserError
from generator.files import write_whole

KEY_FILE = "lti/key.pem"
ALGORITHM = "RS256"
KEY_BITS = 2048
KEEP_SECONDS = 3600
REFETCH_SECONDS = 10.0
"""Anyone can post a token with an unknown key, and each must not cost a request."""


@dataclass(frozen=True)
class ToolKey:
    private: rsa.RSAPrivateKey

    @property
    def id(self) -> str:
        modulus = self.private.public_key().public_numbers().n
        return hashlib.sha256(f"{modulus:x}".encode()).hexdigest()[:32]

    @property
    def public(self) -> Json:
        numbers = RSAAlgorithm.to_jwk(self.private.public_key(), as_dict=True)
        named = {"kid": self.id, "alg": ALGORITHM, "use": "sig"}
        return {name: numbers[name] for name in ("kty", "n", "e")} | named

    def sign(self, claims: Json, seconds: int) -> str:
        moment = int(time.time())
        times = {"iat": moment, "exp": moment + seconds}
        key = jwt.Key.load(self.private, ALGORITHM)
        return jwt.encode({**claims, **times}, key, headers={"kid": self.id})


def make_key(root: Path, *, replace: bool = False) -> None:
    path = root / KEY_FILE
    write_whole(path.with_name(".gitignore"), "*\n")
    if replace or not path.exists():
        pem = rsa.generate_private_key(65537, KEY_BITS).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        write_whole(path, pem)


def tool_key(root: Path) -> ToolKey:
    path = root / KEY_FILE
    with suppress(FileNotFoundError, ValueError, TypeError):
        if isinstance(private := _parsed(path.read_bytes()), rsa.RSAPrivateKey):
            return ToolKey(private)
    raise UserError(
        f"{path} is missing, or is no RSA key. Make another with `fitgrade lti new-key`."
    )


@lru_cache(maxsize=4)
def _parsed(pem: bytes) -> object:
    return serialization.load_pem_private_key(pem, None)


@dataclass
class _KeySet:
    lock: threading.Lock = field(default_factory=threading.Lock)
    keys: list[tuple[str, rsa.RSAPublicKey]] = field(default_factory=list)
    fetched: float = -math.inf
    tried: float = -math.inf
    problem: str = ""


class KeySets:
    """Fetched again once old, or when a token names a key that is new to us."""

    def __init__(self) -> None:
        self._by_url: defaultdict[str, _KeySet] = defaultdict(_KeySet)

    def named(self, url: str, key_id: str, *, afresh: bool = False) -> list[rsa.RSAPublicKey]:
        """All the keys, if the token names none."""
        known = self._by_url[url]
        with known.lock:
            is_old = time.monotonic() - known.fetched > KEEP_SECONDS
            if (afresh or is_old) and time.monotonic() - known.tried >= REFETCH_SECONDS:
                try:
                    known.keys, known.fetched, known.problem = _fetch(url), time.monotonic(), ""
                except ServiceError as error:
                    known.problem = str(error)
                known.tried = time.monotonic()
            if known.problem and (afresh or is_old):
                raise ServiceError(known.problem)
            return [key for name, key in known.keys if key_id in (name, "")]


def _fetch(url: str) -> list[tuple[str, rsa.RSAPublicKey]]:
    found = []
    for entry in items(request_once("GET", url).json("its public keys"), "keys"):
        if text(entry, "use") in ("", "sig") and text(entry, "alg") in ("", ALGORITHM):
            with suppress(jwt.PyJWTError, ValueError, TypeError, AttributeError):  # another kind
                key = RSAAlgorithm.from_jwk(entry)
                if isinstance(key, rsa.RSAPublicKey) and key.key_size >= KEY_BITS:
                    found.append((text(entry, "kid"), key))
    return found
