"""The examples on the docs' pages."""

import re

from tests.scratch import CHECKOUT


def examples(page, language, section=None):
    """Return the fenced blocks of a page, given by its name in docs/ or its full path."""
    text = (CHECKOUT / "docs" / page).read_text()
    if section:
        text = text.split(f"\n## {section}\n")[1].partition("\n## ")[0]
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)
