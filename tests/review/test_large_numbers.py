from tests.review.obedient import ObedientAgent, Reviewer, annotation, comment, serving


def test_large_numbers_in_a_remark_are_kept_as_sent(tmp_path):
    with serving(tmp_path, ObedientAgent()) as server:
        reviewer = Reviewer(server)
        noted = annotation("n1", kind="note", target={"ns": 1798185508429000001, "far": [-1e300]})
        said = comment("c1", reviewer.answer())
        noted["anchor"]["end"] = said["anchor"]["end"] = 2**70
        reviewer.do("thread.annotate", annotation=noted)
        reviewer.do("agent.comment", comment=said)
        assert reviewer.do("thread.get")["thread"]["annotations"] == [noted]
        assert reviewer.do("agent.get")["state"]["comments"] == [said]
