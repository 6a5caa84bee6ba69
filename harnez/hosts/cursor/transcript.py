"""Cursor's transcripts, from which no call can be read."""

from harnez.hosts.cursor import HOST
from harnez.hosts.history import History


class CursorHistory(History):
    why_not_read = (
        "Cursor's transcripts have neither the time of a call nor its result, so harnez reads "
        "none. Run `harnez install cursor` to record new sessions."
    )


HISTORY = CursorHistory(HOST)
