from tests.hosts.claude_code.samples import Transcript


def ran(transcript, command, seconds):
    transcript.result(transcript.use("Bash", {"command": command}, ago=seconds))


def test_install_names_what_the_limit_would_have_stopped_and_its_advice_works(harnez):
    transcript = Transcript(harnez)
    ran(transcript, "awk 1 notes", 500)
    ran(transcript, "pytest", 5)
    ran(transcript, "npm run build", 140)
    assert "latest sessions" not in harnez.ok("install", "claude-code")
    ran(transcript, "npm run build", 150)
    assert "2 commands ran longer than that and passed: npm run build" in harnez.ok("install")
    assert "latest sessions" not in harnez.ok("install", "claude-code", "--timeout", "5m")
    harnez.ok("install", "claude-code", "--timeout", "60")
    harnez.ok("import")
    assert [row["task"] for row in harnez.json("timeouts", "--apply")] == ["npm run build"]
    assert "latest sessions" not in harnez.ok("install", "claude-code")
