import re

import pytest

from harnez.config.load import load_config
from harnez.core.project import find_project
from harnez.export.otlp import export_otlp
from tests.export.receiver import attributes
from tests.export.records import a_varied_history
from tests.scratch import CHECKOUT


@pytest.mark.parametrize("page", ["export", "export-otlp"])
def test_the_examples_run(harnez, receiver, page):
    a_varied_history()
    text = (
        (CHECKOUT / f"docs/reference/{page}.md")
        .read_text()
        .replace("http://localhost:4318", receiver.url)
    )
    (script,) = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    done = harnez.call("bash", "-ec", script)
    assert (done.returncode, done.stderr) == (0, "")
    assert "12 calls" in done.stdout
    harnez.configure_user(*re.findall(r"```toml\n(.*?)```", text, re.DOTALL))
    loaded = load_config(find_project())
    assert loaded.config.export.is_on and not loaded.problems


def test_every_attribute_is_documented(receiver):
    a_varied_history()
    export_otlp(receiver.url, include_text=True)
    text = (CHECKOUT / "docs/reference/export-otlp.md").read_text()
    for name in {name for item in receiver.spans + receiver.events for name in attributes(item)}:
        assert f"`{name}`" in text or f"`{name.removeprefix('harnez')}`" in text
