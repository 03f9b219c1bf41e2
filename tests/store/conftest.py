import asyncio
from contextlib import AsyncExitStack

import pytest
from pydantic import SecretStr

from sessionwire_server.journal import open_journal


@pytest.fixture
def url(database_url):
    return SecretStr(database_url)


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path):
    return tmp_path / "journal.db" if request.param == "sqlite" else request.getfixturevalue("url")


@pytest.fixture
def on():
    """`@on(store, store)` runs the coroutine function below it, with a journal open on each."""

    async def with_journals(stores, work):
        async with AsyncExitStack() as opened, asyncio.timeout(60):
            journals = [open_journal(store) for store in stores]
            for journal in journals:
                opened.push_async_callback(journal.close)
                await journal.database.start()
            await work(*journals)

    return lambda *stores: lambda work: asyncio.run(with_journals(stores, work))
