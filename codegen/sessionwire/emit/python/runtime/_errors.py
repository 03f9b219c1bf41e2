"""How a call can fail."""

from typing import Any

DROPPED = 1006
"""The close code of a connection that ended without one."""


class ClientError(Exception):
    """The client could not do what was asked of it."""


class ConnectionLost(ClientError):
    """The connection ended, or could not be made. If `sent`, the server may have carried the command out."""

    def __init__(self, code: int, reason: str, sent: bool = False) -> None:
        super().__init__(code, reason, sent)
        self.code = code
        self.reason = reason
        self.sent = sent

    def __str__(self) -> str:
        doubt = "; the command may have been carried out, and is not sent again" if self.sent else ""
        return f"{self.reason or 'the server closed the connection'} (close code {self.code}){doubt}"


class StatusError(ClientError):
    """An HTTP status that the spec does not declare, or one that refused a WebSocket."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(status, text)
        self.status = status
        self.text = text

    def __str__(self) -> str:
        return f"the server answered with HTTP status {self.status}: {self.text[:200]}"


class RpcError(ClientError):
    """A JSON-RPC error. Raise one in a handler to send it."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(code, message, data)
        self.code = code
        self.message = message
        self.data = data

    def __str__(self) -> str:
        return f"{self.message} (error {self.code})"


def error_fields(error: RpcError) -> dict[str, Any]:
    data = {} if error.data is None else {"data": error.data}
    return {"code": error.code, "message": error.message, **data}
