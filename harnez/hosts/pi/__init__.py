"""Pi."""

from harnez.hosts.base import Host


class Pi(Host):
    id = "pi"
    title = "Pi"
    program = "pi"
    default_home = "~/.pi/agent"
    home_variable = "PI_CODING_AGENT_DIR"
    project_folder = ".pi"
    settings_file = "extensions/harnez.js"
    edit_tools = ("edit", "write")
    routes = ("observe", "shell")
    shim_file = "pi.js"


HOST = Pi()
