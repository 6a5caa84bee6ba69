import pytest

from harnez.core.project import find_project
from harnez.lessons.cases import add_case
from harnez.lessons.compact import compact
from harnez.lessons.corpus import Corpus


class Lessons:
    """The scratch project's corpus, through the library."""

    def __init__(self, harnez):
        self.harnez = harnez
        self.folder = harnez.project / ".harnez/lessons"

    @property
    def corpus(self):
        return Corpus(find_project())

    def write(self, path, content):
        return self.harnez.write(self.folder / path, content)

    def read(self, path):
        return (self.folder / path).read_text()

    def case(self, text="pytest missed the packages", **fields):
        return add_case(self.corpus, text, **fields)

    def rule(self, name="use-uv", sentence="Run tests with uv.", audience="all", **options):
        """Make a rule from a new case, and return the case's id."""
        case = self.case(f"case for {name}")
        compact(self.corpus, name, [case], sentence=sentence, audience=audience, **options)
        return case

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def commit(self):
        self.harnez.git("init", "-q", "-b", "main")
        self.harnez.git("add", "-A")
        self.harnez.git("commit", "-q", "--allow-empty", "-m", "Save")


@pytest.fixture
def lessons(harnez):
    return Lessons(harnez)
