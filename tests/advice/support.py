from tests.reports.sessions import Agent


def twice(command, error, **seen):
    """Fail in two sessions, and return their agents."""
    return [Agent(ago=ago).fails(command, error, **seen) for ago in (7200, 3600)]


def needs_the_path(**always):
    for ago in (7200, 3600):
        Agent(ago=ago, **always).fails("pytest -q").runs("PYTHONPATH=src pytest -q")


def other_project(harnez):
    return harnez.write(harnez.home / "other/a").parent
