"""Tool-call telemetry for coding agents.

The public Python names are those in the `__all__` of `harnez`, `harnez.feedback` and
`harnez.checks`. Every other module is private and may change in any release.
"""

__version__ = "0.3.0"
__all__ = ["ToolCall", "tool_call"]

# Every command and hook imports this module, so it loads nothing until a name is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.record.calls import ToolCall, tool_call
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("harnez.record.calls"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
