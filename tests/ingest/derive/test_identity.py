"""One repository is one project, and two repositories are two."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.advice import recall_file
from harnez.calls.context import ProjectContext
from harnez.calls.sessions import Session
from harnez.core.known_projects import real_id
from harnez.core.project import find_project, folder_mark, remote_id, windows_path
from harnez.ingest.derive.checkouts import Folder, follow_checkouts
from harnez.ingest.derive.mapping import decide_projects
from harnez.journal import writer
from tests.hosts.claude_code.samples import Transcript
from tests.ingest import events as by_hand
from tests.reports.sessions import query

UPSTREAM, FORK = "git@example.com:team/api.git", "https://example.com/ann/api"


def repository(harnez, path, url=None):
    folder = harnez.home / path
    folder.mkdir(parents=True, exist_ok=True)
    harnez.git("-C", str(folder), "init", "-q")
    if url:
        set_remote(harnez, folder, url)
    return folder


def set_remote(harnez, folder, url):
    harnez.git("-C", str(folder), "config", "remote.origin.url", url)


def run(harnez, folder, command, session="s", **fields):
    line = {"command": command, "exit_code": 0, "cwd": str(folder), **fields}
    harnez.ok("record", "--session", session, input=json.dumps(line))


def here(harnez, folder):
    return sorted(call["command"] for call in harnez.json("log", "--here", cwd=folder))


def commands():
    return sorted(row["command"] for row in query("FROM calls"))


def add_remote(harnez):
    folder = repository(harnez, "api")
    yield folder
    set_remote(harnez, folder, UPSTREAM)
    yield folder


def change_remote(harnez):
    folder = repository(harnez, "api", UPSTREAM)
    yield folder
    set_remote(harnez, folder, FORK)
    yield folder


def rename(harnez):
    folder = repository(harnez, "api")
    yield folder
    yield folder.rename(harnez.home / "shop")


def plain_folder(harnez):
    (folder := harnez.home / "api").mkdir()
    if not folder_mark(str(folder)):
        pytest.skip("this file system does not say when a folder was made")
    return folder


def rename_without_git(harnez):
    yield (folder := plain_folder(harnez))
    yield folder.rename(harnez.home / "shop")


def start_using_git(harnez):
    yield plain_folder(harnez)
    yield repository(harnez, "api", UPSTREAM)


def go_into_a_subfolder(harnez):
    yield (folder := plain_folder(harnez))
    (folder / "sub").mkdir()
    yield folder / "sub"


def clone_through_an_alias(harnez):
    yield repository(harnez, "api", UPSTREAM)
    harnez.write("../.ssh/config", "Host work\n  HostName example.com\n")
    yield repository(harnez, "second", "git@work:team/api")


@pytest.mark.parametrize(
    "change",
    [
        add_remote,
        change_remote,
        rename,
        rename_without_git,
        start_using_git,
        go_into_a_subfolder,
        clone_through_an_alias,
    ],
)
def test_a_project_keeps_its_calls_and_its_recall_file_and_is_forgotten_whole(harnez, change):
    steps = change(harnez)
    folder = next(steps)
    run(harnez, folder, "python zebra.py", exit_code=127, error="sh: python: command not found")
    run(harnez, folder, "python3 zebra.py")
    (old_id,) = {row["project_id"] for row in query("FROM calls")}
    fixes = recall_file.read(old_id)["fixes"]
    assert fixes

    folder = next(steps)
    assert recall_file.read(ProjectContext(str(folder)).project_key)["fixes"] == fixes
    run(harnez, folder, "ls zebra")
    assert len(here(harnez, folder)) == 3
    assert recall_file.read(ProjectContext(str(folder)).project_key)["fixes"] == fixes
    assert len(query("FROM failure_rates_by_project")) == 1
    for known_as in (old_id, "api"):
        assert harnez.stats("--project", known_as)["call_count"] == 3

    assert "Removed 3 calls" in harnez.ok("forget", "--project", ".", cwd=folder)
    assert b"zebra" not in harnez.stored_bytes()


@pytest.mark.parametrize("calls_again", [True, False])
def test_a_clone_that_becomes_a_fork_leaves_its_upstream(harnez, calls_again):
    upstream, fork = (repository(harnez, f"{top}/api", UPSTREAM) for top in "ab")
    run(harnez, upstream, "kept")
    run(harnez, fork, "zebra")
    assert here(harnez, fork) == ["kept", "zebra"]
    set_remote(harnez, fork, FORK)
    if calls_again:
        run(harnez, fork, "zebra again")
        assert (here(harnez, fork), here(harnez, upstream)) == (["zebra", "zebra again"], ["kept"])
    harnez.ok("forget", "--project", ".", cwd=fork)
    assert b"zebra" not in harnez.stored_bytes()
    (harnez.store / "harnez.duckdb").unlink()  # The journal has kept the upstream's line too.
    assert commands() == ["kept"]


def test_two_repositories_from_one_template_stay_apart(harnez):
    for name in ("one", "two"):
        folder = repository(harnez, name, UPSTREAM)
        run(harnez, folder, f"{name} before")
        assert here(harnez, folder) == [f"{name} before"]
        set_remote(harnez, folder, f"https://example.com/ann/{name}")
        run(harnez, folder, f"{name} after")
        assert here(harnez, folder) == [f"{name} after", f"{name} before"]


@pytest.mark.parametrize("urls", [(UPSTREAM, FORK), (None, FORK), (UPSTREAM, None), (None, None)])
def test_a_folder_that_is_used_again_holds_another_project(harnez, urls):
    folder = repository(harnez, "api", urls[0])
    run(harnez, folder, "kept")
    shutil.rmtree(folder)
    repository(harnez, "api", urls[1])
    assert "Removed 0 calls" in harnez.ok("forget", "--project", ".", cwd=folder)
    run(harnez, folder, "zebra")
    assert here(harnez, folder) == ["zebra"]
    harnez.ok("forget", "--project", ".", cwd=folder)
    assert commands() == ["kept"]
    assert b"zebra" not in harnez.stored_bytes()


def test_a_repository_restored_to_its_path_is_the_same_project(harnez):
    folder = repository(harnez, "api")
    run(harnez, folder, "before")
    shutil.copytree(folder.rename(harnez.home / "backup"), folder)
    run(harnez, folder, "after")
    assert here(harnez, folder) == ["after", "before"]


def test_folders_outside_git_join_only_where_a_session_went_from_one_into_the_other(harnez):
    for path in ("clients/a", "clients/b", "code/c"):
        (harnez.home / path).mkdir(parents=True)
    for session, path in enumerate(("clients", "clients/a", "clients/b")):
        run(harnez, harnez.home / path, path, session=f"s{session}")
    for path in (".", "code", "code/c"):
        run(harnez, harnez.home / path, path)
    assert len(query("FROM failure_rates_by_project")) == 6


def test_forget_names_the_whole_project_that_a_subfolder_stands_for(harnez):
    (below := harnez.project / "sub").mkdir()
    for folder in (harnez.project, below):
        run(harnez, folder, "ls")
    said = harnez.ok("forget", "--project", "./sub", "--dry-run")
    assert f"is myproject ({find_project(str(harnez.project)).id}), in {harnez.project}.\n" in said
    assert '2 calls and 0 ratings of project "myproject"' in said


@pytest.mark.parametrize("url", [None, UPSTREAM])
@pytest.mark.parametrize("is_reused", [False, True])
def test_calls_of_an_earlier_release_follow_the_checkout_that_was_there(harnez, url, is_reused):
    folder = repository(harnez, "api", url)
    event = ProjectContext(str(folder)).new_event("call", Session(None, None, "s"), "record")
    writer.append({**vars(event), "checkout": None, "ref": "r", "tool": "Bash", "command": "old"})
    if is_reused:
        shutil.rmtree(folder)
        wait_for_a_later_file_time(harnez, event.ts)
    repository(harnez, "api", FORK)
    assert here(harnez, folder) == ([] if is_reused else ["old"])


def wait_for_a_later_file_time(harnez, at):
    while harnez.write("clock", "tick").stat().st_mtime_ns // 1000 <= at:
        pass


def test_a_history_from_windows_is_one_project_wherever_it_is_imported(harnez, cli):
    repository(harnez, "myproject", UPSTREAM)
    transcript = Transcript(harnez, "s")
    for cwd in ("D:\\shop", "d:\\shop\\src", "D:\\shop\\.claude\\worktrees\\otter"):
        call = transcript.use("Read", {"file_path": "D:\\shop\\src\\a.py"}, cwd=cwd)
        transcript.result(call, cwd=cwd)
    cli("import")
    rows = query("FROM calls ORDER BY started_at")
    assert {(r["project"], r["project_id"]) for r in rows} == {("shop", find_project("D:/shop").id)}
    assert rows[0]["target"] == "src/a.py"
    assert "Removed 0 calls" in harnez.ok("forget", "--project", ".")


def test_a_call_stays_in_its_project_when_its_end_names_no_folder(harnez):
    start = by_hand.call("transcript", "r", 0, 1, "ok", cwd="/gone/shop", project="shop")
    end = {
        **start,
        "id": "end",
        "ts": start["ts"] + 1,
        "cwd": "/",
        "project": "/",
        "project_id": "x",
    }
    assert [call["project"] for call in by_hand.derived([start, end], query="FROM calls")] == [
        "shop"
    ]


def test_a_subfolder_outside_git_is_excluded_with_its_project(harnez):
    harnez.configure_user('[privacy]\nexclude_projects = ["secret", "code"]')
    folders = [harnez.write(f"../code/{name}/sub/file").parent for name in ("secret", "open")]
    assert [ProjectContext(str(folder)).is_recorded for folder in folders] == [False, True]


def decided(*folders):
    follow_checkouts(list(folders))
    decide_projects(list(folders), {})
    return [(folder.project, folder.project_id) for folder in folders]


def test_windows_folders_leave_the_project_in_which_an_earlier_release_imported_them(harnez):
    importer = {"seen_project": "api", "seen_project_id": "importer", "disk_root": "/gone/api"}
    top, below = Folder("D:\\shop", **importer), Folder("D:\\shop\\src", **importer)
    shop = ("shop", find_project("D:\\shop").id)
    assert decided(top, below, Folder("/gone/api", **importer)) == [shop, shop, ("api", "importer")]


@pytest.mark.parametrize(("namesakes", "is_joined"), [(1, True), (2, False)])
def test_a_windows_checkout_joins_the_only_repository_of_its_name(harnez, namesakes, is_joined):
    own = [Folder(f"/gone/{n}/shop", "shop", f"id{n}", f"git:1:{n}") for n in range(namesakes)]
    copied, first, *_ = decided(Folder("D:\\shop", "shop", "x", on_branch=True), *own)
    assert (copied == first) is is_joined


@given(st.lists(st.tuples(st.integers(1, 3), st.sampled_from("pq"), st.sampled_from("xyz"))))
def test_every_call_has_the_last_remote_of_its_checkout(harnez, history):
    folders = [
        Folder(f"/gone/{path}", path, remote, f"git:{clone}:{clone}", last_at=at)
        for at, (clone, path, remote) in enumerate(history)
    ]
    last = {clone: remote for clone, _, remote in history}
    assert [id_ for _, id_ in decided(*folders)] == [last[clone] for clone, _, _ in history]


@pytest.mark.parametrize(
    ("host", "known", "expected"),
    [
        ("work", [], "example.com"),
        ("port-443", [], "github.com"),
        ("work", ["github.com"], "example.com"),
        ("a.example.com", [], "a.example.com"),
        ("b.example.com", ["example.com"], "example.com"),
        ("github.com-ann", ["github.com"], "github.com"),
        ("unlisted", ["github.com", "gitlab.com"], "unlisted"),
        ("mirror.example.org", ["github.com"], "mirror.example.org"),
    ],
)
def test_an_ssh_alias_stands_for_its_host(harnez, host, known, expected):
    harnez.write(
        "../.ssh/config",
        "Host other Work b.*\n HostName=example.com\nHost a.example.com\n HostName 10.0.0.1\n"
        "Host port-*\n\tHostname ssh.github.com\nHost * !*\n HostName never\n",
    )
    ids = {remote_id(f"{each}/team/api") for each in known}
    assert real_id(f"{host}/team/api", ids) == remote_id(f"{expected}/team/api")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("d:\\shop\\", "/D:/shop"),
        ("\\\\?\\D:\\shop", "/D:/shop"),
        ("\\\\server\\share\\shop", "//server/share/shop"),
        ("/home/a:/b", None),
        ("a:b", None),
    ],
)
def test_a_windows_path_has_one_form(path, expected):
    assert windows_path(path) == expected
