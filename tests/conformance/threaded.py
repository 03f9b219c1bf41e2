"""A WebSocket server in a thread of the test's own process."""

import asyncio
import threading
from contextlib import contextmanager

from websockets.asyncio.server import serve


@contextmanager
def serving(handler, **options):
    """Yields the URL."""

    async def start():
        return await serve(handler, "127.0.0.1", 0, **options)

    async def stop():
        server.close()
        await server.wait_closed()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)

    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    server = asyncio.run_coroutine_threadsafe(start(), loop).result()
    try:
        yield f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
    finally:
        asyncio.run_coroutine_threadsafe(stop(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
