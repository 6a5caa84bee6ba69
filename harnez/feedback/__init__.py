"""Feedback from the operators of your MCP server: a tool, a middleware and an endpoint.

Each name loads on first use, so a server that only sends never loads the endpoint.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from harnez.feedback.endpoint import FeedbackStorage, FileStorage, create_feedback_app
    from harnez.feedback.entry import FeedbackEntry
    from harnez.feedback.middleware import default_classifier, wrap_with_feedback
    from harnez.feedback.sender import create_feedback_tool

__all__ = [
    "FeedbackEntry",
    "FeedbackStorage",
    "FileStorage",
    "create_feedback_app",
    "create_feedback_tool",
    "default_classifier",
    "wrap_with_feedback",
]

_MODULES = {
    "entry": ["FeedbackEntry"],
    "sender": ["create_feedback_tool"],
    "middleware": ["default_classifier", "wrap_with_feedback"],
    "endpoint": ["FeedbackStorage", "FileStorage", "create_feedback_app"],
}

# An entry's choices stand here so that the command line's help and completion load no library.
Kind = Literal["bug", "improvement", "question"]
Severity = Literal["low", "medium", "high", "critical"]
Status = Literal["open", "acknowledged", "resolved", "wontfix"]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
