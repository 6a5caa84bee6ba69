"""Qwen Code."""

from harnez.hosts.base import Host


class Qwen(Host):
    id = "qwen"
    title = "Qwen Code"
    program = "qwen"
    default_home = "~/.qwen"
    home_variable = "QWEN_HOME"
    project_folder = ".qwen"
    routes = ("observe", "shell")
    edit_tools = ("edit", "notebook_edit", "write_file")


HOST = Qwen()
