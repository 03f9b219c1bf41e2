"""A fault gives one finding: the right rule, and a short conversation."""

import pytest

from sessionwire_conformance.trace import frames_sent
from tests.detection.checking import QUICKLY, failures, run_check


@pytest.mark.parametrize(
    ("fault", "selected", "rule", "most_frames", "words"),
    [
        ("models_need_an_attach", "core.response.un*", "core.response.unconditional", 1, "frame.success"),
        ("answered_twice", "core.replies.*", "core.replies.response.once", 2, "already answered"),
        ("wrong_close_code", "core.connection.*", "core.connection.wrong_version", 1, "closed with 1008"),
    ],
)
def test_one_short_finding(fault, selected, rule, most_frames, words, tmp_path):
    report = run_check(fault, tmp_path, rules=[selected], fail_fast=True, **QUICKLY)
    found = failures(report)
    assert list(found) == [rule]
    assert words in found[rule].message
    assert frames_sent(found[rule].trace) <= most_frames
    assert report.exit_code == 1
