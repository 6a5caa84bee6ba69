from harnez.hosts import adapter
from tests.hosts.test_transcripts import LATER, event, observed, tokens, used


def started(**context):
    return event("session.start", sessionId="a", context=context)


def test_powershell_is_a_shell_and_a_windows_folder_is_not_below_the_working_one():
    push = used("1", "powershell", "no upstream\n<exited with exit code 128>", command="git push")
    view = used("2", "view", "", path="src\\a.py")
    shell, read = observed("copilot", [started(cwd="C:\\src\\shop"), *push, *view]).values()
    assert (shell["tool"], shell["command"], shell["exit_code"]) == ("Bash", "git push", 128)
    assert (shell["cwd"], read["file"]) == ("/C:/src/shop", "/C:/src/shop/src/a.py")


def test_the_wait_for_approval_is_no_run_time():
    start, end = used("1", "bash", "hi\n<shellId: 0 completed with exit code 0>", command="a")
    approval = event("permission.completed", LATER, toolCallId="1")
    end["timestamp"] = LATER.replace("00.000", "02.000")
    (call,) = observed("copilot", [started(cwd="/"), start, approval, end]).values()
    assert (call["duration_ms"], call["output"]) == (2000, "hi")


def test_calls_have_their_remote_file_and_request_but_never_only_its_output_tokens():
    usage = {"inputTokens": 100, "cacheReadTokens": 60, "cacheWriteTokens": 10, "outputTokens": 5}
    patch = "*** Begin Patch\n*** Add File: a.py\n+a\n*** End Patch"
    records = [
        started(cwd="/shop", repository="a/shop", repositoryHost="example.test"),
        event("session.usage_record", usage={"apiCallId": "r1", **usage}),
        event("assistant.message", apiCallId="r1", toolRequests=[{"toolCallId": "1"}]),
        event("tool.execution_start", toolCallId="1", toolName="apply_patch", arguments=patch),
        event(
            "assistant.message", apiCallId="r2", outputTokens=5, toolRequests=[{"toolCallId": "2"}]
        ),
        *used("2", "glob", "", path="/shop"),
    ]
    calls = observed("copilot", records).values()
    assert [(call["request"], call.get("file"), tokens(call)) for call in calls] == [
        ("r1", "/shop/a.py", (30, 60, 10, 5)),
        ("r2", None, (None,) * 4),
    ]
    assert {call["remote"] for call in calls} == {"https://example.test/a/shop"}


def test_the_hook_reports_a_commands_output_and_nothing_of_one_that_goes_on():
    def after(text):
        call = {"toolName": "bash", "toolArgs": {"command": "make"}}
        payload = {"sessionId": "a", **call, "toolResult": {"textResultForLlm": text}}
        return adapter("copilot").hooks.read_hook(payload)

    assert (
        after("1 failed\n<shellId: 0 completed with exit code 0>").calls[0]["output"] == "1 failed"
    )
    assert after("<command started in background with shellId: 1>") is None
