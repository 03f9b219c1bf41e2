"""A few rounds of `benchmarks.kills`, and proof that it can fail."""

import asyncio
from collections import Counter
from dataclasses import replace

import pytest

from benchmarks.kills import MOMENTS, Trial
from benchmarks.ledger import Ledger
from tests.server import forgetful


def test_a_few_kills_lose_nothing(tmp_path):
    trial = Trial(tmp_path, seed=1)
    asyncio.run(trial.run(5))
    assert trial.problems == []
    totals = trial.totals()
    assert totals["texts acknowledged"] >= 12
    assert sum(totals.get(f"kills {moment}", 0) for moment in MOMENTS) == 5


@pytest.mark.parametrize(
    ("server", "problem"),
    [(forgetful.losing_prompts, "was acknowledged, and is lost"), (forgetful.never_closing, "not closed")],
)
def test_a_faulty_server_is_caught(tmp_path, server, problem):
    trial = Trial(tmp_path, seed=1, server=server)
    asyncio.run(trial.run(50))  # it stops at the first problem
    assert problem in "\n".join(trial.problems)


def user(seq, text, **fields):
    return {"type": "message", "role": "user", "seq": seq, "text": text, **fields}


PROMPT = user(1, "a <1>", attachments=[{"url": "/a"}])
ANSWER = {"type": "message", "role": "assistant", "seq": 5, "text": "ok"}
LEDGER = Ledger(acknowledged={"<1>": ["/a"]}, refused={"<2>"})


@pytest.mark.parametrize(
    ("changes", "history", "problem"),
    [
        ({}, [PROMPT, ANSWER], None),
        ({}, [PROMPT, user(2, "never acknowledged <3>"), ANSWER], None),
        ({}, [ANSWER], "<1> was acknowledged, and is lost"),
        ({}, [PROMPT, {**PROMPT, "seq": 2}, ANSWER], "<1> appears 2 times"),
        ({"handed_back": Counter(["<1>"])}, [PROMPT, ANSWER], "<1> appears 2 times"),
        ({}, [PROMPT, user(2, "<2>"), ANSWER], "<2> was refused, yet appears"),
        ({}, [user(1, "a <1>"), ANSWER], "<1> has lost its attachment"),
        ({"seen": [PROMPT, ANSWER]}, [PROMPT, {**ANSWER, "text": "no"}], "seq 5 is lost, moved or changed"),
        ({}, [PROMPT, ANSWER, ANSWER], "out of order"),
        ({}, [PROMPT, {**ANSWER, "toolCalls": [{"callId": "c"}]}], "do not pair up"),
        ({"interrupted": True}, [PROMPT, ANSWER], "not closed with a notice"),
    ],
)
def test_the_ledger_names_each_kind_of_loss(changes, history, problem):
    found = replace(LEDGER, **changes).problems(history, "idle")
    assert [problem in each for each in found] == [True] if problem else found == []
