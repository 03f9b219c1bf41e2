"""What a review needs to know of Markdown."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


@cache
def _parser(*disabled: str) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # a server that holds no review never pays for the import

    return MarkdownIt("js-default").disable(disabled)


def rendered(text: str) -> str:
    """The words that a reader sees, without the marks."""
    parts: list[str] = []
    for block in _parser().parse(text):
        if block.children is None:
            parts.append(block.content)
        else:
            parts.append("".join("\n" if "break" in each.type else each.content for each in block.children))
    return "\n".join(parts)


def replies(answer: str) -> Iterator[tuple[str | None, str]]:
    """Each fenced block marked `reply`: the comment that it names, if any, and its text.

    One inside a quote or a list is being talked about, and does not count.
    """
    if "reply" not in answer:
        return
    for block in _parser("inline").parse(answer):
        word, _, comment_id = block.info.strip().partition(" ")
        if block.type == "fence" and block.level == 0 and word == "reply" and block.content.strip():
            yield comment_id.strip() or None, block.content.strip()
