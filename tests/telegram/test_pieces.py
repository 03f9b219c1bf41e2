"""Markdown, as text with entities."""

import random

import pytest

from sessionwire_server.surfaces.telegram.pieces import Styled
from tests.telegram.bot_api import covered, units


def read(piece):
    entities = [
        {"type": kind, "offset": start, "length": end - start} for kind, start, end, _ in piece.styles
    ]
    return piece.text, covered({"text": piece.text, "entities": entities})


@pytest.mark.parametrize(
    ("source", "text", "styles"),
    [
        ("😀 **a *b*** `c`", "😀 a b c", [("bold", "a b"), ("italic", "b"), ("code", "c")]),
        ("# Title\n\n3. a\n   - b\n4. c", "Title\n\n3. a\n  • b\n4. c", [("bold", "Title")]),
        ("> a\n> > b", "a\n\nb", [("blockquote", "a\n\nb")]),
        ("```py\nif a:\n    **b**", "if a:\n    **b**", [("pre", "if a:\n    **b**")]),
        ("[a](https://example.com) [b](src/b.py)", "a b (src/b.py)", [("text_link", "a")]),
        ("<b>a_b_c</b> & **open", "<b>a_b_c</b> & **open", []),
        ("| a |\n|---|\n| 1 |", "| a |\n|---|\n| 1 |", [("pre", "| a |\n|---|\n| 1 |")]),
    ],
)
def test_markdown(source, text, styles):
    assert [read(piece) for piece in Styled.markdown(source).pieces()] == [(text, styles)]


def test_markup_too_deep_to_read_is_sent_as_it_is():
    source = "*" * 2000 + "a" + "*" * 2000
    assert [read(piece) for piece in Styled.markdown(source).pieces()] == [(source, [])]


def test_a_message_is_filled_to_its_last_unit():
    assert [piece.text for piece in Styled().add("a" * 4094 + "😀").pieces()] == ["a" * 4094 + "😀"]
    assert [piece.text for piece in Styled().add("a" * 4095 + "😀").pieces()] == ["a" * 4095, "😀"]


@pytest.mark.parametrize("seed", range(4))
def test_any_markup_fits_and_loses_no_word(seed):
    parts = [
        "**",
        "*",
        "`",
        "\n```\n",
        "\n",
        "\n\n",
        "\n> ",
        "\n- ",
        " ",
        "a~~",
        "😀",
        "😀" * 90,
        " " * 200,
        "|",
    ]
    source = "".join(random.Random(seed).choices(parts, k=1200))
    pieces = Styled.markdown(source).pieces()
    assert "".join(piece.text for piece in pieces).count("😀") == source.count("😀")
    for piece in pieces:
        text, styles = read(piece)
        assert text == text.strip() != ""
        assert units(text) <= 4096
        assert len(styles) <= 100
        assert all(under for _, under in styles)
