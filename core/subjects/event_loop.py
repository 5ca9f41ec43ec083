"""The one event loop on which the user's async functions run.

It has a thread of its own, so that it works beside a running loop, such as a notebook's. It lasts as long as the
process, so that an async client can be shared between calls and between runs.
"""

import threading
from collections.abc import Awaitable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import asyncio

_STARTING = threading.Lock()


def awaited(awaitable: Awaitable[object]) -> object:
    """Return or raise what an awaitable does. It is cancelled at Ctrl-C."""
    import asyncio  # slow to import

    with _STARTING:
        loop = _loop()
    future = asyncio.run_coroutine_threadsafe(_outcome(awaitable), loop)
    try:
        value, error = future.result()
    finally:
        future.cancel()
    if error:
        raise error
    return value


@cache
def _loop() -> "asyncio.AbstractEventLoop":
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


async def _outcome(awaitable: Awaitable[object]) -> tuple[object, BaseException | None]:
    try:
        return await awaitable, None
    except (SystemExit, KeyboardInterrupt) as error:  # these would end the loop
        return None, error
