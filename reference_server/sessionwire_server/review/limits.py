"""How much a thread holds, and how a command is refused."""

from sessionwire_protocol import ReviewErrorCode, WireModel, encode
from sessionwire_server.errors import Refusal
from sessionwire_server.text import clean_json

MAX_MESSAGES = 128
MAX_TOOLS = 128
MAX_REMARKS = 128
"""Of comments, and of annotations."""
MAX_REVISIONS = 128
MAX_TEXT_BYTES = 320_000
MAX_TRANSCRIPT_BYTES = 2 * 1024 * 1024
MAX_STATE_BYTES = 8 * 1024 * 1024
MAX_COMMENT_BYTES = 32_768
MAX_BODY_CHARACTERS = 32_768
MAX_ARTIFACT_SHOWN = 32_768
MAX_DIAGNOSTICS_BYTES = 256 * 1024


class ReviewRefusal(Refusal):
    def __init__(self, code: ReviewErrorCode, message: str) -> None:
        super().__init__(message)
        self.code: ReviewErrorCode = code


def size(value: str | WireModel) -> int:
    """In bytes: of UTF-8 for text, and of compact JSON for a model."""
    return len((value if isinstance(value, str) else encode(value)).encode())


def cut(text: str, max_bytes: int) -> str:
    """Never inside a character."""
    return text.encode()[: max(max_bytes, 0)].decode(errors="ignore")


def check_input(*texts: str) -> None:
    if any(size(text) > MAX_TEXT_BYTES for text in texts):
        raise ReviewRefusal("input_too_large", f"a body or a quote has at most {MAX_TEXT_BYTES} bytes")


def check_state_size(total: int) -> None:
    if total > MAX_STATE_BYTES:
        raise ReviewRefusal("state_too_large", "this would take the thread past 8 MiB: open another")


def check_depth(given: WireModel) -> None:
    """A client's own fields are kept, and must leave room for the frames that carry them back."""
    try:
        clean_json(given.model_dump())
    except ValueError as error:
        raise Refusal(str(error)) from None
