import random

import pytest

from sessionwire_server.review import anchors, markdown

TEXT = (
    "# Plan\r\n\r\nRound each **total** once, [after tax](https://example.com).\n\n"
    "- Refunds use `a &amp; b`\n- R&amp;D 🙂"
)


@pytest.mark.parametrize(
    "quote",
    [
        "each **total** once",
        "each total once, after tax.",
        "  Plan\nRound each total ",
        "after tax. Refunds use a &amp; b R&D 🙂",
        "1. Refunds use",
        "Round evry total once, after tax",
        "🙂",
    ],
)
def test_a_quote_resolves_from_the_source_the_page_or_nearly(quote):
    assert anchors.resolves(quote, TEXT)


@pytest.mark.parametrize(
    "quote", ["", " \n", "***", "zq", "The shipping cost is wrong", "tax after once total each"]
)
def test_any_other_quote_does_not(quote):
    assert not anchors.resolves(quote, TEXT)
    assert not anchors.resolves(quote, "")


def test_a_rendered_quote_is_found_deep_in_a_long_text():
    padding = "Nothing of *note* here.\n\n" * 2000
    assert anchors.resolves("each total once, after tax.", f"{padding}{TEXT}\n\n{padding}")


def test_the_common_length_is_that_of_the_plain_table():
    draw = random.Random(1)
    for _ in range(200):
        a, b = ("".join(draw.choices("abc", k=draw.randrange(12))) for _ in range(2))
        row = [0] * (len(b) + 1)
        for x in a:
            above, row = row, [0]
            for at, y in enumerate(b):
                row.append(above[at] + 1 if x == y else max(above[at + 1], row[at]))
        assert anchors.common_length(a, b) == row[-1]


def test_a_reply_is_a_fenced_block_at_the_top_level():
    answer = (
        "````reply\nUse:\n```py\nx = 1\n```\n````\n\n> ```reply\n> quoted\n> ```\n\n"
        "~~~ reply c 2\nYes.\n~~~\n\n```reply\n```\n\n```replying\nno\n```"
    )
    assert list(markdown.replies(answer)) == [(None, "Use:\n```py\nx = 1\n```"), ("c 2", "Yes.")]
