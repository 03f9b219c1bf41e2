"""The spec's rules hold for the reference server, and the manual's client works against it."""

import asyncio

from sessionwire_server.agents import ScriptedAgent
from tests.detection.checking import QUICKLY, assert_wholly_passed, run_check
from tests.manual import blocks
from tests.review.obedient import serving
from tests.server.running import TIMEOUT


def test_every_rule_of_review_is_exercised_and_holds(tmp_path):
    report = run_check("reference", tmp_path, restarts=True, capabilities=["review"], **QUICKLY)
    own = assert_wholly_passed(report, "review")
    assert len([rule for rule in own if rule.id.split(".")[1] not in ("shapes", "replies")]) >= 12


def test_the_client_in_the_manual(tmp_path):
    example = {}
    exec(blocks("review.md", "python")[0], example)
    with serving(tmp_path, ScriptedAgent()) as server:
        thread = asyncio.run(asyncio.wait_for(example["review"](server.url), TIMEOUT))
    remark, reply = thread.annotations
    assert (thread.status, len(thread.revisions)) == ("resolved", 2)
    assert (reply.reply_to, reply.author) == (remark.id, "embedded-agent")
