"""Fake secrets, made at run time so that no scanner takes them for real."""

import random
import re
import string

ALPHABETS = {
    "": string.ascii_letters + string.digits,
    "x": "0123456789abcdef",
    "u": string.ascii_uppercase + "234567",
    "d": string.digits,
}
SLOT = re.compile(r"<([xud]?)(\d+)>")


def fill(sample, seed=0):
    """Return the sample with its slots filled in, and what was put in them."""
    chance, secrets = random.Random(f"{sample}{seed}"), []

    def make(slot):
        secrets.append("".join(chance.choices(ALPHABETS[slot[1]], k=int(slot[2]))))
        return secrets[-1]

    return SLOT.sub(make, sample), secrets
