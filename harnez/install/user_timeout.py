"""Set `exec.timeout` in the user's config, keeping the rest of the file."""

import os

from harnez.core import paths
from harnez.core.files import remove, write_atomically
from harnez.textfiles.toml_file import TomlFile, spelling

Timeout = str | float | None


def _find_timeout(config: TomlFile) -> tuple[str, str, Timeout]:
    """Return the section's and the key's name as the user spelt them, and the value."""
    (name,), section = config.find_table("exec")
    key = spelling(section, "timeout")
    return name, key, section.get(key)


def user_timeout() -> Timeout:
    return _find_timeout(TomlFile(paths.user_config()))[2]


def set_user_timeout(duration: Timeout) -> None:
    """Set `exec.timeout` in the user's config.

    None removes the key, and the file too if that leaves nothing in it.
    """
    path = paths.user_config()
    config = TomlFile(path)
    name, key, present = _find_timeout(config)
    if duration is not None:
        config.update([name], {key: duration})
    elif present is not None:
        config.remove([name, key] if len(config.value[name]) > 1 else [name])
    if config.data.strip() or os.path.islink(path):
        write_atomically(path, config.data)
    else:
        remove(path)
