"""Refusals, with the protocol's codes."""

import logging

from sessionwire_protocol import rpc as wire
from sessionwire_server.errors import Draining, Refusal, StoreError
from sessionwire_server.text import describe

logger = logging.getLogger("sessionwire")


class Coded(Refusal):
    def __init__(self, code: wire.ProtocolErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def protocol_error(error: Exception) -> wire.ProtocolError:
    """What the client is told. The cause of a bug goes to the log alone."""
    code: wire.ProtocolErrorCode
    match error:
        case Coded():
            code = error.code
        case Draining():
            code = "server_draining"
        case StoreError():
            code = "internal_error"
        case Refusal():
            code = "invalid_request"
        case _:
            logger.error("an rpc call failed", exc_info=error)
            return wire.ProtocolError(code="internal_error", message="the server's log has the cause")
    return wire.ProtocolError(code=code, message=describe(error))
