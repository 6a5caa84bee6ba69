"""The rules, bundles and instructions files as the next commit will have them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from harnez.lessons.corpus import Corpus
from harnez.lessons.instructions_block import existing_files, file_names
from harnez.textfiles.git import git_output


@contextmanager
def staged_corpus(corpus: Corpus) -> Iterator[Corpus]:
    """Yield a copy without the cases, made from git's index."""
    wanted = [corpus.folder, *file_names(), *existing_files(corpus)]
    scope = [f":(literal){path}" for path in wanted]
    scope.append(f":(literal,exclude){os.path.join(corpus.folder, 'cases')}")
    names = git_output(corpus.root, "ls-files", "-z", "--", *scope).split("\0")[:-1]
    with TemporaryDirectory(prefix="harnez-staged-") as folder:
        top = os.path.realpath(folder)
        git_output(corpus.root, "checkout-index", f"--prefix={top}/", "--", *dict.fromkeys(names))
        yield corpus.copied_to(top)
