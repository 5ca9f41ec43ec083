"""The one event loop on which the user's async functions run.

It has a thread of its own, so that it works beside a running loop, such as a notebook's. It lasts as long as the
process, so that an async client can be shared between calls and between runs.
"""

import asyncio
import threading
from collections.abc import Awaitable

_LOOP = asyncio.new_event_loop()
threading.Thread(target=_LOOP.run_forever, daemon=True).start()


def awaited(awaitable: Awaitable[object], timeout: float | None) -> object:
    """Return or raise what an awaitable does. It is cancelled at the timeout, or at Ctrl-C."""
    future = asyncio.run_coroutine_threadsafe(_outcome(awaitable), _LOOP)
    try:
        value, error = future.result(timeout)
    finally:
        future.cancel()
    if error:
        raise error
    return value


async def _outcome(awaitable: Awaitable[object]) -> tuple[object, BaseException | None]:
    try:
        return await awaitable, None
    except (SystemExit, KeyboardInterrupt) as error:  # these would end the loop
        return None, error
