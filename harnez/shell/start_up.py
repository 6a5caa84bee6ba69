"""Tell what a shell prints as it starts from what the command prints."""

from harnez.core.phrases import Phrases

_FILES = (
    *(".bashrc", ".bash_profile", ".bash_login", ".profile", "/etc/profile", "/etc/bash.bashrc"),
    *(".zshrc", ".zshenv", ".zprofile", ".zlogin", "/etc/zshrc", "/etc/zprofile"),
)
# Hosts replay the user's start-up files from a snapshot.
_FOLDERS = ("shell-snapshots/", "shell_snapshots/", "/etc/profile.d/", "/.oh-my-zsh/")
_WITHOUT_A_TERMINAL = ("no job control in this shell", "cannot set terminal process group")
_SIGNS = Phrases((*_FILES, *_FOLDERS, *_WITHOUT_A_TERMINAL))


def without_start_up_lines(output: str, command: str = "") -> str:
    """Return `output` without the errors of start-up files, unless `command` names the file."""
    if not _SIGNS.found_in(output):
        return output
    return "\n".join(line for line in output.split("\n") if not _is_from_start_up(line, command))


def _is_from_start_up(line: str, command: str) -> bool:
    speaker, _, message = line.removeprefix("bash: ").partition(":")
    if speaker.startswith(_WITHOUT_A_TERMINAL):
        return True
    is_start_up = speaker.endswith(_FILES) or any(folder in speaker for folder in _FOLDERS)
    return bool(is_start_up and message) and speaker.rpartition("/")[2] not in command
