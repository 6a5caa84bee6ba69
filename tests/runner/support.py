import psutil

HOOK = """
repos:
- repo: local
  hooks:
  - {{id: slow, name: slow, language: system, entry: "sh -c 'touch {}; exec sleep 99'"}}
"""


def running(harnez):
    """Return the `sleep` processes of this test's commands."""
    found = psutil.process_iter(["cwd", "cmdline"])
    here = [p for p in found if p.info["cwd"] == str(harnez.project) and p.info["cmdline"]]
    return [process for process in here if process.info["cmdline"][0] == "sleep"]


def hold_up_a_commit(harnez):
    """Install a slow pre-commit hook. Returns a function that tells if no work has been lost."""
    harnez.git("init", "-q")
    harnez.write(".pre-commit-config.yaml", HOOK.format(harnez.root / "hook-runs"))
    notes = harnez.write("notes.txt", "staged\n")
    harnez.git("add", ".")
    harnez.call("pre-commit", "install", check=True)
    notes.write_text("not staged\n")
    lock = harnez.project / ".git/index.lock"
    return lambda: notes.read_text() == "not staged\n" and not lock.exists()
