"""Every error code is provoked, and `Reviewer.refused` makes sure each time that nothing changed."""

from collections import defaultdict
from typing import get_args

import pytest

from sessionwire_protocol import ReviewErrorCode
from tests.review.obedient import ObedientAgent, Reviewer, annotation, comment, serving

PROVOCATIONS = defaultdict(list)


class AnotherAgent(ObedientAgent):
    pass


AFTER_REOPENING = {
    "disabled": (ObedientAgent(), {"review_agent": False}),
    "harness_mismatch": (AnotherAgent(), {}),
}


def provokes(code):
    """The function prepares a thread, and yields the commands to be refused, each with its params."""

    def register(function):
        PROVOCATIONS[code].append(function)
        return function

    return register


@provokes("not_found")
def unknown_things(reviewer):
    for command in ("agent.get", "agent.cancel", "agent.configure", "agent.diagnostics"):
        yield command, {"id": "nowhere"}
    for command in ("thread.get", "thread.resolve", "thread.delete", "thread.watch"):
        yield command, {"id": "nowhere"}
    yield "agent.prompt", {"id": "nowhere", "text": "hello"}
    yield "agent.comment", {"id": "nowhere", "comment": comment("c", {"id": "m"})}
    yield "agent.permission", {"id": "nowhere", "requestId": "r", "optionId": "allow"}
    yield "thread.revise", {"id": "nowhere", "content": ""}
    yield "thread.annotate", {"id": "nowhere", "annotation": annotation("n")}
    yield "thread.get", {"revision": 2}
    yield "thread.get", {"revision": 10**17}
    yield "thread.list", {"before": "nowhere"}
    yield "thread.create", {"sessionId": "nowhere"}
    yield "agent.uncomment", {"commentId": "nowhere"}


@provokes("bad_workspace")
def directories_out_of_reach(reviewer):
    yield "thread.create", {"workspace": {"repoRoot": "/"}}
    yield "thread.create", {"workspace": {"repoRoot": "no\0where"}}
    yield "thread.create", {"artifact": {"content": "", "meta": {"cwd": "no/such/directory"}}}


@provokes("thread_resolved")
def going_on_after_the_end(reviewer):
    reviewer.do("thread.annotate", annotation=annotation("n"))
    reviewer.do("thread.resolve")
    yield "agent.prompt", {"text": "hello"}
    yield "thread.revise", {"content": "More."}
    yield "thread.annotate", {"annotation": annotation("n", "Changed.")}
    yield "thread.resolve", {}


@provokes("revision_limit")
def a_129th_revision(reviewer):
    for revision in range(2, 129):
        reviewer.do("thread.revise", content=str(revision))
    yield "thread.revise", {"content": "129"}


@provokes("not_retryable")
def retrying_what_has_not_failed(reviewer):
    reviewer.answer()
    reviewer.hold()
    completed, running, queued = reviewer.do("agent.prompt", text="later")["state"]["submissions"]
    for target in (completed["id"], running["id"], queued["id"], "nowhere"):
        yield "agent.prompt", {"text": "hello", "retry": target}


@provokes("message_limit")
def more_than_could_be_answered(reviewer):
    """A submission takes two places, whether it has been answered or still waits."""
    reviewer.answer()
    for n in range(63):
        reviewer.do("thread.annotate", annotation=annotation(f"n{n}", "ask"))
    yield "agent.prompt", {"text": "the 65th"}
    assert len(reviewer.do("agent.prompt", text="")["state"]["submissions"]) == 64


@provokes("input_too_large")
def a_vast_annotation(reviewer):
    reviewer.do("thread.revise", content="x" * 320_001)
    yield "thread.annotate", {"annotation": annotation("n", "é" * 160_000 + "!", quote="x")}
    yield "thread.annotate", {"annotation": annotation("n", quote="x" * 320_001)}


@provokes("transcript_full")
def annotations_that_together_pass_2_mib(reviewer):
    for n in range(7):
        reviewer.do("thread.annotate", annotation=annotation(f"n{n}", "x" * 300_000))
    yield "agent.prompt", {"text": ""}


@provokes("state_too_large")
def a_long_discussion_copied_into_each_submission(reviewer):
    answer = reviewer.answer()
    reviewer.do("agent.comment", comment=comment("root", answer))
    for n in range(17):
        reviewer.do("agent.comment", comment=comment(f"c{n}", answer, "x" * 30_000, replyTo="root"))
    yield "agent.prompt", {"text": ""}


@provokes("state_too_large")
def a_vast_target(reviewer):
    yield "thread.annotate", {"annotation": annotation("n", target="x" * 8 * 2**20)}


@provokes("busy")
def interrupting_a_turn(reviewer):
    reviewer.hold()
    yield "agent.configure", {"configId": "thinking", "value": "low"}
    yield "thread.resolve", {}


@provokes("not_configurable")
def settings_that_are_not_offered(reviewer):
    yield "agent.configure", {"configId": "colour", "value": "low"}
    yield "agent.configure", {"configId": "thinking", "value": "feverish"}
    yield "agent.configure", {"configId": "model", "value": "no/such"}


@provokes("message_incomplete")
def commenting_too_soon(reviewer):
    partial = reviewer.hold()["messages"][-1]
    yield "agent.comment", {"comment": comment("c", {"id": "nowhere"})}
    yield "agent.comment", {"comment": comment("c", partial, quote="so far")}
    reviewer.do("agent.cancel")
    reviewer.state_when(lambda state: state["phase"]["kind"] == "idle")
    yield "agent.comment", {"comment": comment("c", partial, quote="so far")}


@provokes("anchor_unresolved")
def quoting_what_is_not_there(reviewer):
    yield "agent.comment", {"comment": comment("c", reviewer.answer(), quote="each total")}
    reviewer.do("thread.revise", content="Something else.")
    yield "thread.annotate", {"annotation": annotation("n", quote="each total")}


@provokes("bad_reply")
def replying_to_the_wrong_thing(reviewer):
    first, second = reviewer.answer(), reviewer.answer()
    reviewer.do("agent.comment", comment=comment("root", first))
    reviewer.do("thread.annotate", annotation=annotation("n"))
    yield "agent.comment", {"comment": comment("c", first, replyTo="nowhere")}
    yield "agent.comment", {"comment": comment("c", second, replyTo="root")}
    yield "agent.comment", {"comment": comment("root", first, replyTo="root")}
    yield "thread.annotate", {"annotation": annotation("m", replyTo="nowhere")}
    yield "thread.annotate", {"annotation": annotation("n", replyTo="n")}


@provokes("immutable")
def changing_what_the_agent_has_seen(reviewer):
    first, second = reviewer.answer(), reviewer.answer()
    reviewer.do("agent.comment", comment=comment("sent", first))
    reviewer.do("thread.annotate", annotation=annotation("sent-note"))
    reviewer.run("")
    reviewer.do("agent.comment", comment=comment("draft", first))
    reviewer.do("thread.annotate", annotation=annotation("draft-note"))
    yield "agent.comment", {"comment": comment("sent", first, "Changed.")}
    yield "agent.uncomment", {"commentId": "sent"}
    yield "thread.annotate", {"annotation": annotation("sent-note", "Changed.")}
    yield "agent.comment", {"comment": comment("draft", second)}
    yield "agent.comment", {"comment": comment("draft-note", first)}
    yield "thread.annotate", {"annotation": annotation("draft")}


@provokes("comment_too_large")
def a_comment_of_wide_characters(reviewer):
    yield "agent.comment", {"comment": comment("c", reviewer.answer(), "€" * 11_000)}


@provokes("comment_limit")
def a_129th_remark(reviewer):
    answer = reviewer.answer()
    for n in range(128):
        reviewer.do("agent.comment", comment=comment(f"c{n}", answer))
        reviewer.do("thread.annotate", annotation=annotation(f"n{n}"))
    yield "agent.comment", {"comment": comment("one-more", answer)}
    yield "thread.annotate", {"annotation": annotation("one-more")}
    reviewer.do("agent.comment", comment=comment("c0", answer, "Replacing adds none."))
    reviewer.do("thread.annotate", annotation=annotation("n0", "Replacing adds none."))


def request_of(reviewer):
    reviewer.do("agent.prompt", text="ask")
    return reviewer.state_when(lambda state: state["phase"]["kind"] == "permission")["phase"]["permission"]


@provokes("not_pending")
def answering_what_is_not_asked(reviewer):
    yield "agent.permission", {"requestId": "nowhere", "optionId": "allow"}
    asked = request_of(reviewer)
    yield "agent.permission", {"requestId": "nowhere", "optionId": "allow"}
    other = reviewer.ask("thread.create", {})["thread"]
    yield "agent.permission", {"id": other["id"], "requestId": asked["id"], "optionId": "allow"}


@provokes("option_not_offered")
def choosing_what_is_not_offered(reviewer):
    yield "agent.permission", {"requestId": request_of(reviewer)["id"], "optionId": "perhaps"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("review"), ObedientAgent()) as server:
        yield server


@pytest.mark.parametrize(
    ("code", "provoke"), [(code, each) for code, several in PROVOCATIONS.items() for each in several]
)
def test_a_refusal_has_its_code_and_changes_nothing(server, code, provoke):
    reviewer = Reviewer(server)
    codes = [reviewer.refused(command, **params) for command, params in provoke(reviewer)]
    assert set(codes) == {code}, codes
    reviewer.do("thread.delete")


@pytest.mark.parametrize("code", AFTER_REOPENING)
def test_a_thread_whose_agent_is_gone_can_be_read_but_not_prompted(tmp_path, code):
    with serving(tmp_path, ObedientAgent()) as first:
        earlier = Reviewer(first)
        answer = earlier.answer()
    agent, changes = AFTER_REOPENING[code]
    with serving(tmp_path, agent, **changes) as second:
        reviewer = Reviewer(second, earlier.id)
        assert reviewer.refused("agent.prompt", text="hello") == code
        assert reviewer.refused("agent.configure", configId="thinking", value="off") == code
        assert reviewer.state["messages"][-1] == answer


def test_every_code_is_provoked():
    assert {*PROVOCATIONS, *AFTER_REOPENING} == set(get_args(ReviewErrorCode))
