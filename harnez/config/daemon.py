"""The `[daemon]` section."""

from harnez.config.fields import Duration, Section


class Daemon(Section):
    autostart: bool = True
    """Whether the start of an agent's session launches the daemon. User only."""
    idle_exit: Duration = 7200.0
    """How long the daemon stays when nothing is recorded; 0 is for ever. User only."""
