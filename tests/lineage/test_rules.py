from fnmatch import fnmatch

from tests.detection.checking import run_check

RULES = [f"journal.{part}.*" for part in ("fork", "checkpoint", "restore", "compact")]


def test_every_rule_is_exercised_and_holds(tmp_path):
    patience = {"reply_timeout": 30, "turn_timeout": 60}
    report = run_check("reference", tmp_path, rules=RULES, plans=0, jobs=8, params=patience)
    own = [rule for rule in report.rules if any(fnmatch(rule.id, pattern) for pattern in RULES)]
    assert [(rule.status, rule.finding) for rule in own] == [("passed", None)] * 16
