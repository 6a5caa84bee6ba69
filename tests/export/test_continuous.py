import time

import pytest

from harnez.config.load import load_config
from harnez.config.schema import Export
from harnez.core.project import find_project
from harnez.export.continuous import export_configured
from tests.export.records import START, call, rate


def test_the_load_user_config_sends_settled_calls_and_fills_the_folder(harnez, receiver):
    settled = call()
    rate("pytest", 1, "bad")
    call(at=time.time() - START + 30)
    (harnez.home / "team").mkdir()
    harnez.configure_user(
        f'[export]\notlp_endpoint = "{receiver.url}"\notlp_ratings = false\nparquet_dir = "~/team"'
    )
    assert export_configured(load_config(find_project()).config.export) == []
    assert (receiver.call_ids(), receiver.events) == ([settled], [])
    assert harnez.stats("--from", harnez.home / "team")["call_count"] == 2


def test_neither_a_repository_nor_a_variable_turns_export_on(harnez, receiver, monkeypatch):
    call()
    harnez.configure(f'[export]\notlp_endpoint = "{receiver.url}"\n')
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url)
    settings = load_config(find_project()).config.export
    assert (settings.is_on, export_configured(settings), receiver.requests) == (False, [], [])


def test_a_folder_that_is_not_mounted_does_not_stop_the_other_export(harnez, receiver):
    call()
    absent = harnez.home / "mount"
    (problem,) = export_configured(Export(otlp_endpoint=receiver.url, parquet_dir=str(absent)))
    assert "no such folder" in problem.text
    assert (absent.exists(), len(receiver.spans)) == (False, 1)


@pytest.mark.parametrize("line", ['otlp_endpoint = "4318"', 'parquet_dir = "team"', "interval = 0"])
def test_a_bad_setting_is_named_and_ignored(harnez, line):
    harnez.configure_user(f"[export]\n{line}\n")
    loaded = load_config(find_project())
    assert [problem.field for problem in loaded.problems] == [f"export.{line.split()[0]}"]
    assert loaded.config.export == Export()
