"""Keep one generated block between two marker lines of a file that people also edit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import decode_text

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FENCE = re.compile(r" {0,3}(`{3,}+(?!.*`)|~{3,})")
_CODE_OR_WORD = re.compile(r"(?:```|~~~)[\s\S]*?(?:```|~~~)|(?<=\n\n)(?: {4}.*\n)+|\S+")
_BOM = "\ufeff"


@dataclass(frozen=True)
class Markers:
    """The two lines around a block. Their spacing and letter case may differ in the file."""

    begin: str
    end: str
    markdown: bool = False
    """Whether markers in a fenced code block are only quoted, and a formatter may respace it."""


def reads_alike(one: str, other: str) -> bool:
    """Tell whether two Markdown texts differ only in the spacing of prose, as after a formatter."""
    return _CODE_OR_WORD.findall(one) == _CODE_OR_WORD.findall(other)


def read_block(data: bytes, markers: Markers, where: str) -> str | None:
    """Return the text between the markers, with `\\n` line ends; None if there are no markers.

    Broken markers raise a `HarnezError`, in which `where` names the file.
    """
    lines = _lines(data, where)
    span = _span(lines, markers, where)
    return "".join(line.rstrip("\r\n") + "\n" for line in lines[span]) if span else None


def with_block(data: bytes, markers: Markers, content: str, where: str) -> bytes:
    """Return `data` with `content` between the markers, which are appended if they are missing.

    Every other byte stays, and the block takes the file's encoding and line ends.
    """
    wanted = [line.rstrip("\r\n") for line in _LINE.findall(content)]
    expected = "".join(f"{line}\n" for line in wanted)
    present = read_block(data, markers, where)
    is_respaced = markers.markdown and present is not None and reads_alike(present, expected)
    if present == expected or is_respaced:
        return data
    lines = _lines(data, where)
    if span := _span(lines, markers, where):
        newline = _ending(lines[span.start - 1])
        lines[span] = [line + newline for line in wanted]
    else:
        newline = _ending(lines[0] if lines else "") or "\n"
        if lines not in ([], [_BOM]):
            if not _ending(lines[-1]):
                lines[-1] += newline
            if lines[-1].strip():
                lines.append(newline)
        lines += [line + newline for line in (markers.begin, *wanted, markers.end)]
    result = "".join(lines).encode()
    if read_block(result, markers, where) != expected:
        problem = "a code fence that is never closed would swallow the block. Close the fence."
        raise HarnezError(Instruction(where, "markers", problem))
    return result


def without_block(data: bytes, markers: Markers, where: str) -> bytes:
    """Return `data` without the block and its markers."""
    lines = _lines(data, where)
    if span := _span(lines, markers, where):
        del lines[span.start - 1 : span.stop + 1]
    return "".join(lines).encode()


def _lines(data: bytes, where: str) -> list[str]:
    """Split a file into lines that give back the same bytes, the byte-order mark included."""
    decode_text(data, where)  # Refuse another encoding.
    return _LINE.findall(data.decode())


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _folded(line: str) -> str:
    return "".join(line.lstrip(_BOM).split()).lower()


def _span(lines: list[str], markers: Markers, where: str) -> slice | None:
    """Find the lines between the markers."""
    names = {_folded(markers.begin): markers.begin, _folded(markers.end): markers.end}
    numbers = _outside_fences(lines) if markers.markdown else range(len(lines))
    found = {n: name for n in numbers if (name := names.get(_folded(lines[n])))}
    if not found:
        return None
    if list(found.values()) == [markers.begin, markers.end]:
        return slice(min(found) + 1, max(found))
    seen = ", ".join(
        f"{'a start' if name == markers.begin else 'an end'} on line {n + 1}"
        for n, name in list(found.items())[:6]
    )
    problem = (
        f'the markers are broken: there is {seen}. Leave one "{markers.begin}" and after it one '
        f'"{markers.end}", or delete the whole block; harnez cannot tell which text is yours.'
    )
    raise HarnezError(Instruction(where, f"line {min(found) + 1}", problem))


def _outside_fences(lines: list[str]) -> Iterator[int]:
    fence, opened = "", 0
    for number, line in enumerate(lines):
        match = _FENCE.match(line.lstrip(_BOM))
        if not fence and match:
            fence, opened = match[1], number
        elif not fence:
            yield number
        elif match and match[1].startswith(fence) and line.strip() == match[1]:
            fence = ""
    # A fence that is never closed must not hide the block, or each run would append another.
    if fence:
        yield from range(opened, len(lines))
