import re

from tests.scratch import CHECKOUT


def examples(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (CHECKOUT / "docs" / page).read_text())
