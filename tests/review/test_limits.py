"""Each limit from both sides. The counts of messages, remarks and revisions are in `test_errors.py`."""

import pytest

from tests.review.obedient import ObedientAgent, Reviewer, annotation, comment, json_size, serving

MIB = 2**20
AGENT = ObedientAgent()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("review"), AGENT) as server:
        yield server


@pytest.fixture
def reviewer(server):
    return Reviewer(server)


def text_bytes(state):
    return sum(len(message["text"].encode()) for message in state["messages"])


def test_a_prompt_and_its_context_are_counted_in_characters(reviewer):
    assert reviewer.refused("agent.prompt", text="x" * 65_537) == "shape"
    assert reviewer.refused("agent.prompt", text="x", context="x" * 32_769) == "shape"
    text, context = "🙂" * 65_536, "🙂" * 32_768
    [submission] = reviewer.do("agent.prompt", text=text, context=context)["state"]["submissions"]
    assert (submission["prompt"], submission["quote"]) == (text, context)


def test_a_comment_is_counted_in_bytes_of_json(reviewer):
    answer = reviewer.answer()
    room = 32_768 - json_size(comment("c", answer, "é"))
    assert reviewer.refused("agent.comment", comment=comment("c", answer, "")) == "shape"
    assert reviewer.refused("agent.comment", comment=comment("c", answer, "x" * 32_769)) == "shape"
    too_large = comment("c", answer, "é" + "x" * (room + 1))
    assert reviewer.refused("agent.comment", comment=too_large) == "comment_too_large"
    largest = comment("c", answer, "é" + "x" * room)
    assert reviewer.do("agent.comment", comment=largest)["state"]["comments"] == [largest]


def test_an_input_of_320000_bytes_is_submitted_whole(reviewer):
    reviewer.do("thread.annotate", annotation=annotation("n", "é" * 160_000))
    [submission] = reviewer.run("")["submissions"]
    assert (submission["prompt"], submission["status"]) == ("é" * 160_000, "completed")


def test_an_answer_is_cut_between_characters(reviewer):
    answer = reviewer.run("write 110000 €")["messages"][-1]
    assert answer["text"] == "€" * (320_000 // 3)
    assert answer["complete"]


def test_answers_are_cut_to_2_mib_in_all_and_then_no_prompt_fits(reviewer):
    for _ in range(6):
        reviewer.do("agent.prompt", text="write 320000 x")
    reviewer.run("")
    assert text_bytes(reviewer.run("write 320000 x")) == 2 * MIB
    assert reviewer.refused("agent.prompt", text="x") == "transcript_full"


def test_a_turn_that_makes_a_129th_tool_call_fails(reviewer):
    state = reviewer.run("call 128")
    assert (len(state["tools"]), state["submissions"][-1]["status"]) == (128, "completed")
    state = reviewer.run("call 1")
    assert (len(state["tools"]), state["submissions"][-1]["status"]) == (128, "failed")


def test_what_a_tool_shows_is_cut(reviewer):
    [tool] = reviewer.run("sprawl")["tools"]
    assert (len(tool["title"]), len(tool["output"])) == (256, 8192)
    assert [len(location["path"]) for location in tool["locations"]] == [512] * 8


def test_diagnostics_are_cut_and_start_afresh_at_256_kib(reviewer):
    for _ in range(15):
        reviewer.do("agent.prompt", text="warn 17000 a")
    reviewer.run("")
    assert [each["text"] for each in reviewer.do("agent.diagnostics")["diagnostics"]] == ["a" * 16_384] * 15
    reviewer.run("warn 17000 b")
    assert [each["text"] for each in reviewer.do("agent.diagnostics")["diagnostics"]] == ["b" * 16_384]


def test_the_agent_is_shown_the_start_of_the_artifact(server):
    Reviewer(server, content="§" * 40_000).run("which part?")
    [prompt] = [prompt for prompt in AGENT.prompts if prompt.text == "which part?"]
    assert prompt.context.count("§") == 32_768


def test_an_artifact_has_at_most_1_mib(reviewer):
    assert reviewer.refused("thread.revise", content="é" * (MIB // 2) + "!") == "shape"
    assert reviewer.do("thread.revise", content="é" * (MIB // 2))["thread"]["revisions"][-1]["revision"] == 2


def test_threads_are_listed_in_pages(server, reviewer):
    second, third = Reviewer(server), Reviewer(server)
    assert reviewer.refused("thread.list", limit=201) == "shape"
    page = reviewer.ask("thread.list", {"limit": 2})
    assert ([thread["id"] for thread in page["threads"]], page["more"]) == ([third.id, second.id], True)
    assert reviewer.ask("thread.list", {"before": second.id})["threads"][0]["id"] == reviewer.id
