"""Call a function from the user's own code, which may be sync or async."""

import inspect
from collections.abc import Callable
from typing import Any

import anyio


async def call_maybe_async(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function` without holding up the event loop, in the caller's context."""
    result = await anyio.to_thread.run_sync(function, *arguments, abandon_on_cancel=True)
    return await result if inspect.isawaitable(result) else result
