import asyncio
import inspect
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harnez import tool_call


def rows(harnez, *columns):
    return [tuple(call[column] for column in columns) for call in harnez.calls()]


def test_an_exception_decides_the_outcome_and_is_raised_on(harnez):
    cases = [
        (KeyError("k"), "failed", None, "KeyError: 'k'"),
        (TimeoutError("slow"), "timeout", None, "TimeoutError: slow"),
        (subprocess.CalledProcessError(3, "x", stderr=b"boom"), "failed", 3, "boom"),
        (KeyboardInterrupt(), "cancelled", None, None),
        (SystemExit(0), "ok", 0, None),
    ]
    for error, *_ in cases:
        with pytest.raises(type(error)) as caught, tool_call("t"):
            raise error
        assert caught.value is error
    assert rows(harnez, "outcome", "exit_code", "error") == [case[1:] for case in cases]


def test_a_block_can_say_how_it_ended_and_be_rated_by_its_id(harnez):
    with tool_call(command="make test", agent="bot", session_id="s", model="m") as call:
        assert rows(harnez, "outcome") == [("unknown",)]
        call.exit_code, call.error = 2, "no rule"
    harnez.ok("rate", "make", "2", "no rule", "--call", call.id)
    columns = ("id", "program", "agent", "session_id", "model", "outcome", "score")
    assert rows(harnez, *columns) == [(call.id, "make", "bot", "s", "m", "failed", 2)]


def test_a_decorated_function_keeps_its_signature_and_its_values_stay_private(harnez):
    @tool_call
    def search(query: str) -> str:
        """Look it up."""
        return f"found {query}"

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(search, ["needle"] * 40)) == {"found needle"}
    assert (search.__doc__, str(inspect.signature(search))) == (
        "Look it up.",
        "(query: str) -> str",
    )
    assert rows(harnez, "tool", "outcome") == [("search", "ok")] * 40
    assert b"needle" not in harnez.stored_bytes()


def test_async_calls_end_when_they_are_done_or_cancelled(harnez):
    @tool_call("wait")
    async def wait(seconds):
        return await asyncio.sleep(seconds, "slept")

    async def main():
        slow = asyncio.create_task(wait(60))
        await asyncio.sleep(0)
        async with tool_call("outer"):
            assert await wait(0.01) == "slept"
        slow.cancel()
        await asyncio.wait([slow])

    assert inspect.iscoroutinefunction(wait)
    asyncio.run(main())
    assert rows(harnez, "tool", "outcome") == [
        ("wait", "cancelled"),
        ("outer", "ok"),
        ("wait", "ok"),
    ]


def test_a_generator_and_a_nameless_block_are_refused():
    with pytest.raises(TypeError, match="generator"):
        tool_call(lambda: (yield))
    with pytest.raises(TypeError, match="name the tool"), tool_call():
        pass


def test_a_broken_store_or_a_lost_folder_does_not_stop_the_call(harnez, monkeypatch):
    monkeypatch.setenv("HARNEZ_HOME", str(harnez.write("a-file") / "store"))
    (gone := harnez.root / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    assert tool_call(lambda: 7)() == 7


def test_importing_the_package_loads_nothing_else(harnez):
    code = "import sys; a = {*sys.modules}; import harnez; print(*{*sys.modules} - a)"
    assert harnez.call("python", "-c", code).stdout == "harnez\n"
