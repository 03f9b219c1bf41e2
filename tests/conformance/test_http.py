"""The rules of docs/http-rules.md, against a server that keeps them and one that does not."""

import time
from types import SimpleNamespace

import pytest

from sessionwire.spec import SpecError, load
from sessionwire.spec.diff import diff
from sessionwire_conformance import CannotRun, Options, check
from sessionwire_conformance.drive import lag, stage
from sessionwire_conformance.monitor.endpoints import Monitors
from sessionwire_conformance.report.conversation import as_text
from tests.conformance.notes_server import OWNER, THEIRS, Notes, serving
from tests.manual import blocks

FAULTS = {
    "any_key": ("security.key.unauthenticated", "with an unknown token got 20"),
    "no_key": ("security.key.unauthenticated", "with no token got 20"),
    "any_scope": ("security.key.forbidden", "`erase` with a token without `write` got 200, not 403"),
    "any_length": ("contracts.add", "accepted with 201"),
    "chokes": ("contracts.add", "status 500"),
    "wrong_note": ("read.right_note", "reply.body.id is 0, request.id is "),
    "wrong_event_id": ("contracts.changes", 'the `id` line is "0"'),
    "empty_poll": ("erase.wakes_readers", ""),
    "wrong_signature": ("erase.notifies", "hmac_sha256"),
    "bare_delivery": ("webhooks.erased", "text"),
}


def spec_in(folder, *more):
    for number, text in enumerate([*blocks("http-rules.md", "yaml"), *more]):
        (folder / f"{number}.yaml").write_text(text, encoding="utf-8")
    return load(folder)


@pytest.fixture(scope="module")
def notes():
    return Notes()


@pytest.fixture(scope="module")
def url(notes):
    with serving(notes) as url:
        yield url


@pytest.fixture(scope="module")
def run(notes, url, tmp_path_factory):
    spec = spec_in(tmp_path_factory.mktemp("notes"))

    def run(fault=None, **options):
        notes.fault = fault
        usual = {"url": url, "params": {"key": OWNER}, "receiver": "127.0.0.1", "seed": 1, "plans": 0}
        return check(spec, Options(**usual | options))

    return run


def verdicts(report):
    return {rule.id: (rule.status, rule.message) for rule in report.rules if rule.message != "not selected"}


def test_a_right_server_passes_and_keeps_what_the_run_did_not_make(run, notes):
    wanted = [
        "security.*",
        "webhooks.*",
        "read.*",
        "erase.*",
        *(f"contracts.{n}" for n in ("add", "read", "erase", "changes")),
    ]
    found = verdicts(run(rules=wanted, plans=20))
    assert list(found.values()) == [("passed", None)] * 10, found
    assert not any(notes.notes[number]["gone"].is_set() for number in THEIRS)
    hosts = {
        note["notify"].split("/")[2].split(":")[0]
        for note in notes.notes.values()
        if "//" in note.get("notify", "")
    }
    assert hosts == {"127.0.0.1", "sessionwire.invalid"}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_found_and_shrunk_and_shows_no_key(run, notes, fault):
    rule, words = FAULTS[fault]
    report = run(fault, rules=[rule], jobs=1)
    [failed] = report.having("failed")
    assert failed.id == rule
    assert words in failed.message
    assert sum(entry.dir == "send" for entry in failed.finding.trace) <= 4
    shown = as_text(failed, report) + repr(report)
    assert not any(key in shown for key in notes.keys)


def test_a_contract_that_only_refuses_is_not_exercised(run):
    status, reason = verdicts(run("never_found", rules=["contracts.read"]))["contracts.read"]
    assert status == "not_exercised"
    assert reason.startswith("it never answered with a success")


def test_a_scenario_does_not_guess_which_record_to_change(notes, url, tmp_path):
    spec = spec_in(tmp_path, "rules: {careless: {text: Careless., scenario: [{call: erase, gets: 200}]}}")
    report = check(spec, Options(url=url, params={"key": OWNER}, rules=["careless"], plans=0))
    assert verdicts(report)["careless"][0] == "not_exercised"
    assert not any(notes.notes[number]["gone"].is_set() for number in THEIRS)


def test_time_spent_judging_does_not_make_the_server_late(run, monkeypatch):
    real, lost = time.monotonic, []
    clock = SimpleNamespace(monotonic=lambda: real() + sum(lost))
    feed = Monitors.feed

    def slowly(monitors, entry):
        seen = feed(monitors, entry)
        if not lost and entry.kind == "http":
            lost.append(5.2)  # More than the spec's patience, with a request just sent.
        return seen

    monkeypatch.setattr(stage, "time", clock)
    monkeypatch.setattr(lag, "time", clock)
    monkeypatch.setattr(Monitors, "feed", slowly)
    assert verdicts(run(rules=["contracts.add"], jobs=1)) == {"contracts.add": ("passed", None)}
    assert lost


def test_webhooks_are_received_only_if_asked_for(run):
    found = verdicts(run(rules=["erase.notifies", "webhooks.*"], receiver=None))
    assert [(status, "--receiver" in reason) for status, reason in found.values()] == [("skipped", True)] * 2
    with pytest.raises(CannotRun, match="--receiver takes an IP address"):
        run(receiver="not an address")


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [("http read 2xx", "http read 200", "read.right_note"), ("[500, 200]", "[503, 200]", "erase.notifies")],
)
def test_diff_sees_a_changed_http_rule(tmp_path, old, new, rule):
    before = spec_in(tmp_path)
    for file in tmp_path.iterdir():
        file.write_text(file.read_text().replace(old, new))
    assert [change.message for change in diff(before, load(tmp_path))] == [f"`{rule}` demands something else"]


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("{call: read, gets: 204}", "`read` never answers 204"),
        ("{call: read, stream: true}", "has a `stream`"),
        ("{call: read, wait: false}", "needs `as`"),
        ("{next: nobody}", "no earlier receiver"),
        ("{call: read, gets: 200}, {assert: reply.body.txet == ''}", "there is no field `txet`"),
        ("{expect: http read}", "belongs in an invariant"),
    ],
)
def test_a_wrong_step_is_refused_on_loading(tmp_path, step, words):
    with pytest.raises(SpecError, match=words):
        spec_in(tmp_path, f"rules: {{wrong: {{text: Wrong., scenario: [{step}]}}}}")
