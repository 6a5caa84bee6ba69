"""Fill the slots of a sample with fake secrets.

`<20>` is 20 random letters and digits, and `<x20>` as many of another of the `ALPHABETS`.
`<pw>` is a password that a person might choose, `<words12>` a seed phrase, and `<uuid>` a UUID.
"""

import random
import re
import uuid
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

ALPHABETS = {
    "": ascii_letters + digits,
    "a": ascii_lowercase,
    "b": ascii_letters + digits + "+/",
    "d": digits,
    "l": ascii_lowercase + digits,
    "p": ascii_letters + digits + "!#%^*_+-",
    "u": ascii_uppercase + "234567",
    "w": ascii_letters + digits + "-_",
    "x": "0123456789abcdef",
}
_SLOT = re.compile(r"<(?:([abdlpuwx]?|words)(\d+)|(pw|uuid))>")
_WORDS = (
    *("anchor", "bamboo", "cactus", "dolphin", "eagle", "fabric", "galaxy", "harbor", "ivory"),
    *("jungle", "kitten", "lemon", "marble", "noodle", "orbit", "pepper", "quantum", "rabbit"),
    *("saddle", "tiger", "umbrella", "velvet", "walnut", "yellow", "about", "into", "zoo"),
)
_PASSWORDS = ("{0}{2}", "{1}{2}!", "{0}{1}", "{1}@{2}", "{0}_{0}{2}")


def fill(sample: str, seed: object = 0) -> tuple[str, list[str]]:
    """Return the sample with its slots filled in, and what was put in them."""
    chance, secrets = random.Random(f"{sample}{seed}"), []

    def make(slot: re.Match[str]) -> str:
        kind, count, name = slot.groups()
        if name == "uuid":
            secret = str(uuid.UUID(int=chance.getrandbits(128), version=4))
        elif name == "pw":
            first, second = chance.sample(_WORDS[:-3], 2)
            secret = chance.choice(_PASSWORDS).format(
                first, second.title(), chance.randint(10, 2030)
            )
        elif kind == "words":
            secret = " ".join(chance.choices(_WORDS, k=int(count)))
        else:
            secret = "".join(chance.choices(ALPHABETS[kind], k=int(count)))
        secrets.append(secret)
        return secret

    return _SLOT.sub(make, sample), secrets
