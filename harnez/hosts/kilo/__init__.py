"""Kilo, which has OpenCode's plugins and database in folders of its own."""

from harnez.hosts.opencode import OpenCode


class Kilo(OpenCode):
    id = "kilo"
    title = "Kilo"
    program = "kilo"
    project_folder = ".kilo"


HOST = Kilo()
