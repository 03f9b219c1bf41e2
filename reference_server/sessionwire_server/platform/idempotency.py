"""Doing a write once for each `Idempotency-Key`. The record of it is part of the write's transaction."""

import hashlib
import json
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from sessionwire_server.platform import store
from sessionwire_server.platform.calls import Call, timestamp
from sessionwire_server.platform.errors import Conflict

KEPT_FOR = timedelta(days=1)


def once(call: Call[Any], key: str, sent: Any, secret: bool, do: Callable[[], str]) -> tuple[str, bool]:
    """The reply, and whether it is an earlier one. `sent` is the body as JSON data."""
    token_id = call.caller.token.id
    request = json.dumps([call.contract, call.params, sent], sort_keys=True)
    fingerprint = hashlib.sha256(request.encode()).hexdigest()
    done = store.remembered(call.sql, token_id, key, timestamp(datetime.fromisoformat(call.now) - KEPT_FOR))
    if done is None:
        reply = do()
        store.remember(
            call.sql, token_id, key, store.Remembered(fingerprint, None if secret else reply), call.now
        )
        return reply, False
    if done.fingerprint != fingerprint:
        raise Conflict("this Idempotency-Key was used for another request")
    if done.reply is None:
        raise Conflict("this request was done already, and its reply held a secret that is not kept")
    return done.reply, True
