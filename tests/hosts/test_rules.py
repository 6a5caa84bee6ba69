"""A committed rule is in the model's context exactly once, through the real clients."""

import json
import re

import pytest

from harnez.hosts import adapter
from tests.hosts import claude_driver
from tests.hosts.chat_drivers import OpenCode, Pi, Qwen
from tests.hosts.drivers import PROMPT, Codex, Copilot, Gemini

pytestmark = pytest.mark.clients

SENTENCE = "Run the tests with the zebra runner."
PART = "Do a part."


class ClaudeCode:
    id = "claude-code"

    def __init__(self, scratch):
        self.scratch = scratch
        scratch.git("init", "-q")

    def drive(self, turns, *arguments, **options):
        return claude_driver.drive(self.scratch, turns, *arguments, **options)

    def resume(self, session_id):
        return ["--resume", session_id]


@pytest.fixture(params=[ClaudeCode, Codex, Gemini, Copilot, Pi, OpenCode, Qwen])
def client(harnez, request):
    return request.param(harnez)


def only(*hosts):
    return pytest.mark.parametrize("client", hosts, indirect=True)


def last_request(run):
    requests = run.requests if isinstance(run.requests, list) else run.requests[PROMPT]
    return json.dumps(requests[-1])


def copies(client, *arguments):
    return last_request(client.drive([], *arguments)).count(SENTENCE)


def learn(harnez, sentence=SENTENCE, signature="abcdefgh1234"):
    harnez.ok("lessons", "learn", signature, sentence)


def use_the_hook_alone(harnez, client):
    harnez.configure("[lessons]\nadd_block = false")
    learn(harnez)
    harnez.ok("install", client.id, "--yes")


def enter(harnez, client, folder):
    """Start the next sessions in another checkout, which the client then has to trust."""
    harnez.project = folder
    type(client)(harnez)


@only(ClaudeCode, Codex, Copilot, Pi, OpenCode, Qwen)
def test_a_clone_has_the_rule_though_its_owner_has_no_harnez(harnez, client):
    learn(harnez)
    harnez.ok("lessons", "deliver", "--no-push")
    harnez.git("clone", "-q", ".", harnez.home / "clone")
    enter(harnez, client, harnez.home / "clone")
    assert copies(client) == 1


def test_a_worktree_has_the_rule_once_until_it_is_retired(harnez, client):
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md"):
        harnez.write(name, f"# {name}\n")
    learn(harnez)
    harnez.git("add", "-A")
    harnez.git("commit", "-qm", "Learn")
    harnez.git("worktree", "add", "-q", harnez.home / "worktree")
    enter(harnez, client, harnez.home / "worktree")
    harnez.ok("install", client.id, "--yes")
    assert copies(client) == 1
    harnez.ok("lessons", "retire", "run-the-tests-with-the-zebra-runner")
    assert copies(client) == 0


@pytest.mark.parametrize("after_init", [False, True])
def test_the_hook_does_not_repeat_the_block_in_a_subfolder(harnez, client, after_init):
    harnez.ok("install", client.id, "--yes")
    if after_init:
        harnez.ok("init", "--yes")
    learn(harnez)
    harnez.project = harnez.write("src/app.py").parent
    assert copies(client) == 1


@only(ClaudeCode)
@pytest.mark.parametrize("text", ["@AGENTS.md", "Read `@AGENTS.md`.", "```\n@AGENTS.md\n```"])
def test_the_hook_makes_up_for_an_import_that_is_not_followed(harnez, client, text):
    harnez.write("AGENTS.md", "# Agents\n")
    harnez.write("CLAUDE.md", f"{text}\n")
    learn(harnez)
    harnez.ok("install", client.id, "--yes")
    assert copies(client) == 1
    harnez.project = harnez.write("src/app.py").parent
    assert copies(client) == 1


@only(Gemini)
def test_gemini_may_be_set_to_load_the_common_file(harnez, client):
    harnez.write(".gemini/settings.json", '{"context": {"fileName": ["AGENTS.md"]}}')
    learn(harnez)
    harnez.ok("install", client.id, "--yes")
    assert copies(client) == 1


@only(Codex)
def test_the_hook_gives_a_block_that_codex_cuts_off(harnez, client):
    harnez.write("AGENTS.md", "A long story.\n" * 2_400)
    learn(harnez)
    harnez.ok("install", client.id, "--yes")
    assert copies(client) == 1


@only(ClaudeCode, Copilot)
@pytest.mark.parametrize("reader", ["master", "architect"])
def test_the_hook_does_not_repeat_a_link(harnez, client, reader):
    use_the_hook_alone(harnez, client)
    harnez.ok("lessons", "link", "--class", reader)
    assert copies(client) == 1
    harnez.project = harnez.write("src/app.py").parent
    assert copies(client) == 1


def test_two_hooks_and_a_resume_give_each_rule_once(harnez, client):
    use_the_hook_alone(harnez, client)
    route = adapter(client.id).routes[-1]
    harnez.ok("install", client.id, "--scope", "project", "--route", route, "--yes")
    first = client.drive([])
    assert last_request(first).count(SENTENCE) == 1
    learn(harnez, "Feed the okapi.", "bcdefgh12345")
    request = last_request(client.drive([], *client.resume(first.session_id)))
    assert (request.count(SENTENCE), request.count("Feed the okapi.")) == (1, 1)


@only(ClaudeCode)
def test_claude_code_has_the_rule_once_after_a_fork_a_compaction_and_a_clear(harnez, client):
    use_the_hook_alone(harnez, client)
    again = client.resume(client.drive([]).session_id)
    assert copies(client, *again, "--fork-session") == 1
    client.drive([], *again, prompt="/compact")
    assert copies(client, *again) == 1
    cleared = client.drive([], *again, prompt="/clear")
    assert copies(client, *client.resume(cleared.session_id)) == 1


@only(Codex)
def test_codex_has_the_rule_once_after_a_fork_and_a_compaction(harnez, client):
    use_the_hook_alone(harnez, client)
    assert copies(client, "fork", client.drive([]).session_id) == 1
    run = client.drive([client.shell("true")], "-c", "model_auto_compact_token_limit=500")
    assert "another language model" in last_request(run).lower()
    assert last_request(run).count(SENTENCE) == 1


@only(ClaudeCode)
@pytest.mark.parametrize("with_block", [False, True])
def test_a_subagent_of_claude_code_has_the_rule_once(harnez, client, with_block):
    harnez.configure(f"[lessons]\nadd_block = {str(with_block).lower()}")
    learn(harnez)
    harnez.ok("install", client.id, "--yes")
    start = ("Agent", {"description": "A part", "prompt": PART, "subagent_type": "general-purpose"})
    requests = list(map(json.dumps, client.drive([start]).requests))
    assert any(PROMPT not in request for request in requests)
    assert {request.count(SENTENCE) for request in requests} == {1}


@pytest.mark.parametrize(
    ("client", "changes"),
    [(Codex, {}), (Codex, {"fork_context": False}), (Copilot, {})],
    indirect=["client"],
)
def test_a_subagent_has_the_rule_once(harnez, client, changes):
    use_the_hook_alone(harnez, client)
    (tool, arguments), finish = client.subagent(PART)
    wait = client.shell("until [ -e over ]; do sleep 0.1; done")
    others = {PART: [client.shell("touch over"), *finish]}
    run = client.drive([(tool, arguments | changes), wait], others=others)
    assert json.dumps(run.requests[PART][-1]).count(SENTENCE) == 1


def test_no_host_cuts_the_hooks_text_for_a_bundle_at_the_ceiling(harnez, client):
    for number in range(145):
        rule = f"---\naudience: all\n---\nRule R{number:03} says {'so and ' * 26}ends."
        harnez.write(f".harnez/lessons/rules/{number:03}.md", rule)
    harnez.ok("lessons", "build")
    harnez.ok("install", client.id, "--yes")
    request = last_request(client.drive([]))
    shown = re.findall(r"Rule R(\d+) says [a-z ]+ends\.", request)
    assert shown == [f"{number:03}" for number in range(len(shown))]
    left_out = re.findall(r"Not shown: (\d+) more", request)
    assert len(shown) + sum(map(int, left_out)) == 145
    assert bool(left_out) == (client.id in ("claude-code", "codex", "qwen"))


@only(ClaudeCode)
@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md"])
def test_a_worktree_inside_the_checkout_has_the_rule_once(harnez, client, name):
    harnez.write(name, "# Ours\n")
    learn(harnez)
    harnez.git("add", "-A")
    harnez.git("commit", "-qm", "Learn")
    harnez.ok("install", client.id, "--yes")
    assert copies(client, "--worktree", "side") == 1
    assert (harnez.project / ".claude/worktrees/side" / name).exists()


@only(ClaudeCode, Gemini)
@pytest.mark.parametrize("text", ["# Ours", "@AGENTS.md"])
def test_the_block_of_init_arrives_once_with_or_without_an_import(harnez, client, text):
    harnez.write(adapter(client.id).install.instructions_file, f"{text}\n")
    harnez.ok("init", "--yes")
    assert last_request(client.drive([])).count("ask first") == 1
