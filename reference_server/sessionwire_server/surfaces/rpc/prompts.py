"""From the four forms of a prompt's arguments to the text and the files of one user message."""

import base64
from collections.abc import Iterator

from sessionwire_protocol import rpc as wire
from sessionwire_server.errors import Refusal
from sessionwire_server.files import IMAGE_EXTENSIONS, NewFile
from sessionwire_server.text import shorten, trim

MAX_IMAGES = 32


class InvalidPrompt(Refusal):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def read_prompt(arguments: wire.PromptArguments) -> tuple[str, list[NewFile]]:
    """Raises `InvalidPrompt`."""
    parts = list(_parts(arguments))
    text = trim("\n\n".join(part for part in parts if isinstance(part, str) and part))
    images = [part for part in parts if isinstance(part, wire.ImageContent)]
    if not text and not images:
        raise InvalidPrompt("empty", "a prompt needs text or an image")
    if len(images) > MAX_IMAGES:
        raise InvalidPrompt("too_many_images", f"a prompt has at most {MAX_IMAGES} images")
    return text, [_file(number, image) for number, image in enumerate(images, 1)]


def _parts(value: object) -> Iterator[str | wire.ImageContent]:
    match value:
        case str() | wire.ImageContent():
            yield value
        case wire.TextContent():
            yield value.text
        case wire.UserMessage():
            yield from _parts(value.content)
        case list() | tuple():
            for item in value:
                yield from _parts(item)
        case _:
            raise InvalidPrompt("unsupported_role", "this server takes only messages whose role is `user`")


def _file(number: int, image: wire.ImageContent) -> NewFile:
    if image.mime_type not in IMAGE_EXTENSIONS:
        known = ", ".join(IMAGE_EXTENSIONS)
        raise InvalidPrompt("invalid_image", f"image {number} is {shorten(image.mime_type)}; use {known}")
    try:
        content = base64.b64decode(image.data, validate=True)
    except ValueError:
        content = b""
    if not content:
        raise InvalidPrompt("invalid_image", f"the data of image {number} is empty or not base64")
    return NewFile(f"image-{number}.{IMAGE_EXTENSIONS[image.mime_type]}", image.mime_type, content)
