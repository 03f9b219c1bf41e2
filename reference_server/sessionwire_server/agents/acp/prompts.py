"""What the user said, as ACP content."""

import base64
from collections.abc import Iterator, Sequence
from pathlib import Path

from acp import schema

from sessionwire_protocol import MessageEvent
from sessionwire_server.agents.base import Prompt
from sessionwire_server.files import Attachment

MAX_RECAP_CHARACTERS = 32_000
MAX_EMBEDDED_BYTES = 256 * 1024

Block = (
    schema.TextContentBlock
    | schema.ImageContentBlock
    | schema.AudioContentBlock
    | schema.ResourceContentBlock
    | schema.EmbeddedResourceContentBlock
)


def content(
    prompts: Sequence[Prompt], missed: Sequence[MessageEvent], accepts: schema.PromptCapabilities
) -> list[Block]:
    """It reads files, so call it in a thread. `missed` are earlier messages that the agent has not seen."""
    blocks = [block for prompt in prompts for block in _blocks(prompt, accepts)] or [_text("")]
    if not missed:
        return blocks
    transcript = "\n\n".join(f"{message.role}: {message.text}" for message in missed)[-MAX_RECAP_CHARACTERS:]
    recap = _text(f"<earlier_messages>\n{transcript}\n</earlier_messages>\n\n")
    # A command is one only at the very start.
    return [*blocks, recap] if prompts[0].text.startswith("/") else [recap, *blocks]


def _blocks(prompt: Prompt, accepts: schema.PromptCapabilities) -> Iterator[Block]:
    is_command = prompt.text.startswith("/")
    if prompt.context and not is_command:
        yield _text(f"{prompt.context}\n\n")
    if prompt.text:
        yield _text(prompt.text)
    if prompt.context and is_command:
        yield _text(f"\n\n{prompt.context}")
    for file in prompt.attachments:
        yield _attachment(file, accepts)


def _attachment(file: Attachment, accepts: schema.PromptCapabilities) -> Block:
    """Inline where that is allowed: uploads lie outside the folder that an agent may read unasked."""
    path = Path(file.path)
    size = path.stat().st_size
    if file.is_image and accepts.image:
        data = base64.b64encode(path.read_bytes()).decode()
        return schema.ImageContentBlock(type="image", data=data, mime_type=file.mime_type)
    if accepts.embedded_context and size <= MAX_EMBEDDED_BYTES and (text := _as_text(path.read_bytes())):
        resource = schema.TextResourceContents(uri=path.as_uri(), text=text, mime_type=file.mime_type)
        return schema.EmbeddedResourceContentBlock(type="resource", resource=resource)
    return schema.ResourceContentBlock(
        type="resource_link", uri=path.as_uri(), name=file.name, mime_type=file.mime_type, size=size
    )


def _as_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None


def _text(text: str) -> Block:
    return schema.TextContentBlock(type="text", text=text)
