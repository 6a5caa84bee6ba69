"""Cut a failure down to the sample that a rule file carries, and tell which failures a rule covers.

A signature's id holds only for one release's rules. Any release can sign a sample with its own.
"""

import re
from dataclasses import replace

from harnez.core.text import without_escapes
from harnez.failures.errors.text import MAX_LINE_LENGTH
from harnez.failures.signatures import FailedCall, sign
from harnez.textfiles.rule_file import Rule, Sample

MAX_COMMAND_CHARS = 200
MAX_ERROR_CHARS = 800

_HOME_FOLDER = re.compile(r"(?<![\w.~-])(?:/home/|/Users/|[A-Z]:\\Users\\)[\w.@-]+")


def sample_id(sample: Sample) -> str:
    """Return the id that this release gives the sample's failure."""
    error = "\n".join(sample.error)
    return sign(
        FailedCall(sample.tool, None, sample.command, error, sample.exit_code, sample.timed_out)
    ).id


def covered_signatures(rule: Rule) -> list[str]:
    """Return the ids of a rule's samples, and then the others that it lists."""
    return list(dict.fromkeys([*map(sample_id, rule.samples), *rule.signatures]))


def make_sample(call: FailedCall, listed: str) -> Sample | None:
    """Return a short part of a call that has its signature, or None if there is none.

    `listed` is the id by which the rule knows the failure.
    """
    wanted, text, _ = sign(call)
    lines = without_escapes(call.error or "").splitlines()
    error = [line.strip()[:MAX_LINE_LENGTH] for line in lines if line.strip()]
    # The program that a signature starts with may be any step of the command.
    shortened = (call.task, call.program, text.partition(": ")[0]) if call.program else ()
    for command in (call.command, *shortened):
        sample = Sample(listed, call.tool, command, error, call.exit_code, call.timed_out)
        if len(command or "") <= MAX_COMMAND_CHARS and sample_id(sample) == wanted:
            sample = _with_short_error(sample, wanted)
            nameless = _without_home_folders(sample)
            sample = nameless if sample_id(nameless) == wanted else sample
            return sample if sum(map(len, sample.error)) <= MAX_ERROR_CHARS else None
    return None


def _with_short_error(sample: Sample, wanted: str) -> Sample:
    """Drop lines that the signature does not need, from the middle outwards, until it is short.

    As many as fit stay, since better rules may find the error in another line.
    """
    kept, middle = dict(enumerate(sample.error)), len(sample.error) / 2
    for at in sorted(kept, key=lambda at: abs(at - middle)):
        if sum(map(len, kept.values())) <= MAX_ERROR_CHARS:
            break
        if sample_id(replace(sample, error=[kept[n] for n in kept if n != at])) == wanted:
            del kept[at]
    return replace(sample, error=list(kept.values()))


def _without_home_folders(sample: Sample) -> Sample:
    """Write each home folder as `~`, since a rule is shared and the folder names its owner."""
    command = sample.command and _HOME_FOLDER.sub("~", sample.command)
    return replace(sample, command=command, error=[_HOME_FOLDER.sub("~", e) for e in sample.error])
