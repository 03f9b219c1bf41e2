"""Hand-made traces for each clause of a model, and exactly what each is blamed for."""

import sys

import pytest

from sessionwire_conformance.monitor.models import ModelStore
from tests.conformance.model_traces import SPEC, Trace
from tests.spec.writing import spec_of

EARLIER, WRONG = "`get` has an earlier value", "`get` has a wrong value"
NOT_TOLD, LOST = "a reader is not told", "an item is lost"


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    return spec_of(tmp_path_factory.mktemp("models"), SPEC)


@pytest.fixture
def t(spec):
    return Trace(spec)


@pytest.fixture
def q(t):
    t.send("open", key="k")()
    return t


@pytest.fixture
def recording(spec):
    return Trace(spec, recorded=True)


@pytest.fixture
def plans(spec):
    store = ModelStore()
    return Trace(spec, store), Trace(spec, store)


# Values.


@pytest.mark.parametrize(("told", "causes"), [("b", []), ("a", [EARLIER]), ("c", [WRONG]), (None, [EARLIER])])
def test_a_reader_is_told_what_was_last_set(t, told, causes):
    t.set("a"), t.set("b"), t.set("c", key="other"), t.get(told, conn=2)
    assert t.causes == causes
    assert t.ledger.checks["values"] == 1


def test_a_finding_gives_both_values_and_the_writer(t):
    t.set("a"), t.get("b", conn=2), t.get("b", conn=3)
    [violation] = t.ledger.violations
    assert violation.message == '`get` says that "k" is "b", but it is "a" (by `set` on connection 1)'
    assert violation.conn == 2


@pytest.mark.parametrize("removed", [False, True])
def test_a_key_that_was_never_set_or_was_removed_does_not_exist(t, removed):
    if removed:
        t.set("a"), t.send("delete", key="k")()
    t.get(None), t.get("a")
    assert t.causes == ["`get` has an item that does not exist"]


def test_a_set_with_no_value_is_learnt_from_the_first_reader(t):
    t.send("touch", key="k")(), t.get("x"), t.get("x")
    assert t.causes == []
    t.get("y")
    assert t.causes == [WRONG]


def test_a_refused_command_changes_nothing(t):
    t.set("a"), t.send("set", key="k", value="b")(ok=False), t.get("a"), t.get("b")
    assert t.causes == ["a refused `set` took effect"]


@pytest.mark.parametrize(("reads", "causes"), [("aa", []), ("bb", []), ("ab", [EARLIER]), ("ba", [EARLIER])])
def test_either_of_two_racing_writes_wins_for_good(t, reads, causes):
    answers = [t.send("set", conn, key="k", value=value) for conn, value in ((1, "a"), (2, "b"))]
    for answer in answers:
        answer()
    for value in reads:
        t.get(value, conn=3)
    assert t.causes == causes


@pytest.mark.parametrize(("ok", "causes"), [(True, []), (False, ["a refused `set` took effect"])])
def test_a_read_is_judged_once_the_write_before_it_is_answered(t, ok, causes):
    answer = t.send("set", key="k", value="a")
    t.get("a", conn=2)
    assert t.causes == []
    answer(ok=ok)
    assert t.causes == causes


def test_a_slow_answer_may_hold_an_old_value(t):
    t.set("a")
    answer = t.send("get", 2, key="k")
    t.set("b"), answer(value="a")
    assert t.causes == []


@pytest.mark.parametrize(("reads", "causes"), [("aab", []), ("aaa", []), ("aba", [EARLIER])])
def test_a_write_whose_answer_is_lost_takes_effect_once_or_never(t, reads, causes):
    t.set("a"), t.send("set", 2, key="k", value="b"), t.drop(2)
    for value in reads:
        t.get(value)
    assert t.causes == causes


def test_a_lost_write_may_land_after_one_with_the_same_value(t):
    t.send("set", 2, key="k", value="a"), t.drop(2)
    t.set("a"), t.set("b"), t.get("a")
    assert t.causes == []


def test_no_number_of_lost_writes_leads_to_blame(t):
    for n in range(150):
        t.send("set", 2, key="k", value=str(n))
    t.drop(2), t.get("0"), t.get("1"), t.get("149")
    assert t.causes == []


def test_a_lost_command_may_have_made_a_key_that_only_its_answer_names(t):
    t.set("a"), t.send("create", 2, value="x"), t.list([("k", "a"), ("new", "x")]), t.drop(2)
    assert t.causes == []
    t.get("x")
    assert t.causes == [WRONG]


def test_a_key_that_only_the_answer_names_may_be_listed_before_it(t):
    answer = t.send("create", 2, value="x")
    t.list([("new", "x"), ("ghost", "x")]), answer(key="new")
    assert [violation.message for violation in t.ledger.violations] == [
        '`list` says that "ghost" is "x", but it is absent'
    ]


def test_two_commands_with_one_id_may_each_have_been_refused(t):
    first, second = (t.send("set", id="same", key="k", value=value) for value in "ab")
    first(ok=False), second(), t.get("a", conn=2), t.get("c", conn=2)
    assert t.causes == [WRONG]


def test_a_command_with_wrong_fields_may_write_anything(t):
    t.set("a"), t.send("set", 2, key="k", value=5)(), t.get("5")
    assert "values" not in {violation.rule for violation in t.ledger.violations}


@pytest.mark.parametrize(("barrier", "causes"), [(False, []), (True, [EARLIER])])
def test_a_command_with_no_reply_has_taken_effect_after_a_barrier(t, barrier, causes):
    t.set("a"), t.send("tell", key="k", value="b")
    if barrier:
        t.send("ping")()
    t.get("a", conn=2), t.drop(1)
    assert t.causes == causes


@pytest.mark.parametrize("outcome", ["answered", "lost"])
def test_a_forgotten_key_is_not_judged_from_when_the_command_is_sent(t, outcome):
    t.set("a")
    answer = t.send("scramble", 2, key="k")
    t.get("x"), answer() if outcome == "answered" else t.drop(2), t.set("b"), t.get("y")
    assert t.causes == []


def test_a_restart_forgets_everything(t):
    t.set("a"), t.feed(0, "send", "note", "restart"), t.get("x", conn=2)
    assert t.causes == []


def test_half_a_surrogate_pair_may_be_replaced(t):
    t.set("a\ud800"), t.get("a\ufffd")
    assert t.causes == []


# Events.


@pytest.mark.parametrize(
    ("told", "causes"), [("ab", []), ("b", []), ("ba", ["`changed` has an earlier value"])]
)
def test_events_may_lag_but_not_go_back(t, told, causes):
    t.open(2), t.set("a"), t.set("b")
    for value in told:
        t.event("changed", 2, key="k", value=value)
    assert t.causes == causes


def test_an_event_is_no_older_than_its_connection(t):
    t.set("a"), t.set("b"), t.open(2), t.event("changed", 2, key="k", value="a")
    assert t.causes == ["`changed` has an earlier value"]


@pytest.mark.parametrize(("fields", "blamed"), [({}, False), ({"first": True}, True)])
def test_a_fresh_event_is_as_recent_as_the_open_command(t, fields, blamed):
    t.open(2), t.set("a"), t.set("b"), t.send("watch", 2, key="k")
    t.event("changed", 2, key="k", value="a", **fields)
    assert bool(t.causes) == blamed


@pytest.mark.parametrize(
    ("then", "causes"),
    [
        (lambda t: None, [NOT_TOLD]),
        (lambda t: t.event("changed", 2, key="k", value="a"), [NOT_TOLD]),
        (lambda t: t.send("unwatch", 2, key="other")(), [NOT_TOLD]),
        (lambda t: t.event("changed", 2, key="k", value="b"), []),
        (lambda t: t.send("unwatch", 2, key="k")(), []),
        (lambda t: t.drop(2), []),
        (lambda t: t.set("a"), []),
    ],
)
def test_a_watcher_is_told_of_a_change_in_time(t, then, causes):
    t.set("a"), t.send("watch", 2, key="k")(), t.set("b"), t.wait(1.9), then(t), t.wait(3)
    assert t.causes == causes


def test_a_watcher_need_not_be_told_of_a_write_that_changes_nothing(t):
    t.set("a"), t.send("watch", 2, key="k")(), t.set("a"), t.wait(3)
    assert t.causes == []


# Listings.


@pytest.mark.parametrize(
    ("rows", "fields", "cause"),
    [
        ("1a 2b", {}, None),
        ("1a", {}, "leaves an item out"),
        ("1a", {"page": 1}, None),
        ("1a", {"value": "a"}, None),
        ("", {"value": "a"}, "leaves an item out"),
        ("1a 2b", {"value": "a"}, "has an item that was not asked for"),
        ("1a 2b 1a", {}, "has an item twice"),
        ("1a 2x", {}, "has a wrong value"),
        ("1a 2b 3c", {}, "has an item that does not exist"),
    ],
)
def test_a_listing_holds_what_exists_and_matches(t, rows, fields, cause):
    t.set("a", key="1"), t.set("b", key="2"), t.set("c", key="3"), t.send("delete", key="3")()
    t.list(rows.split(), conn=2, **fields)
    assert t.causes == ([f"`list` {cause}"] if cause else [])


def test_a_filter_on_a_value_that_is_not_known_demands_nothing(t):
    t.send("touch", key="k")(), t.list([], value="a")
    assert t.causes == []
    t.list([])
    assert t.causes == ["`list` leaves an item out"]


def test_a_key_that_is_made_again_must_be_listed_again(t):
    t.set("a"), t.send("delete", key="k")(), t.list([]), t.set("b"), t.list([])
    assert t.causes == ["`list` leaves an item out"]


# Queues.


@pytest.mark.parametrize(
    ("logged", "cause"),
    [
        ("a b c", None),
        ("a+b c", None),
        ("a+b+c", None),
        ("b a", "is out of order"),
        ("b+a", "is out of order"),
        ("a a", "repeats an item of `logged`"),
        ("a a+b", "repeats an item of `logged`"),
        ("A", "has an altered item"),
        ("a+B", "has an altered item"),
        ("a b c d", "has an item that nobody sent"),
    ],
)
def test_what_is_put_comes_out_once_unaltered_and_in_order(q, logged, cause):
    q.push(*"abc"), q.log(*logged.split())
    assert q.causes == ([f"`logged` {cause}"] if cause else [])


def test_each_reader_may_be_shown_the_same_entry(q):
    q.push(*"ab"), q.log(*"ab"), q.log(*"ab", conn=2)
    assert (q.causes, q.ledger.checks["log"]) == ([], 2)


@pytest.mark.parametrize("logged", ["a+b c a+b", "a b c a+b", "a+b+c+a+b", "a b+c a+b"])
def test_an_item_may_look_like_others_joined(q, logged):
    q.push("a", "b", "c", "a+b"), q.log(*logged.split())
    assert q.causes == []


def test_an_item_may_hold_the_separator(q):
    q.push("a+b", "+c", "d+"), q.log("a+b++c+d+")
    assert (q.causes, q.ledger.checks["log"]) == ([], 1)


def test_an_item_may_end_in_part_of_the_separator(tmp_path):
    t = Trace(spec_of(tmp_path, SPEC.replace("joined: +", "joined: ++")))
    t.send("open", key="k")(), t.push("a+", "b"), t.log("a+++b")
    assert (t.causes, t.ledger.checks["log"]) == ([], 1)


def test_equal_items_are_counted(q):
    q.push(*"aba"), q.log(*"aba")
    assert q.causes == []
    q.log("a", start=4)
    assert q.causes == ["`logged` repeats an item of `logged`"]


def test_racing_and_unordered_items_come_out_in_any_order(q):
    first = q.send("push", 2, key="k", value="a")
    q.push("b"), first(), q.push("c", urgent=True), q.push("d"), q.log(*"badc")
    assert q.causes == []


def test_what_is_handed_back_does_not_come_out_again(q):
    q.push(*"ab"), q.send("drain", key="k")(items=["b"]), q.log("a", "b")
    assert q.causes == ["`logged` repeats an item of `drain`"]


def test_a_refused_item_does_not_come_out(q):
    q.send("push", key="k", value="a")(ok=False), q.log("a")
    assert q.causes == ["a refused `push` took effect"]


def test_a_queue_is_judged_only_from_its_start(t):
    t.push("a"), t.log("x", "x")
    assert (t.causes, t.ledger.checks["log"]) == ([], 0)


def test_a_queue_with_no_start_may_hold_older_items(t):
    t.push("a", key="work")
    for value in ("old", "a", "a"):
        t.event("dealt", key="work", value=value)
    assert t.causes == ["`dealt` repeats an item of `dealt`"]


@pytest.mark.parametrize(
    ("then", "causes"),
    [
        (lambda q: None, [LOST]),
        (lambda q: q.log("a"), [LOST]),
        (lambda q: q.log("a", "b"), []),
        (lambda q: q.send("drain", 2, key="k")(items=["a", "b"]), []),
        (lambda q: (q.send("drain", 2, key="k"), q.drop(2)), []),
    ],
)
def test_a_follower_gets_every_item_in_time(q, then, causes):
    q.send("follow", key="k")(), q.push(*"ab"), then(q), q.wait(6)
    assert q.causes == causes


@pytest.mark.parametrize("logged", ["", "a"])
def test_an_item_whose_answer_is_lost_may_come_out_or_not(q, logged):
    q.send("follow", key="k")(), q.send("push", 2, key="k", value="a"), q.drop(2), q.log(*logged), q.wait(6)
    assert q.causes == []


@pytest.mark.parametrize(("leaver", "causes"), [(2, []), (3, [LOST])])
def test_an_item_may_have_gone_to_a_follower_that_dropped(t, leaver, causes):
    t.send("follow", 1, key="work")(), t.send("follow", 2, key="work")()
    t.push("a", conn=3, key="work"), t.drop(leaver), t.wait(6)
    assert t.causes[:1] == causes


# HTTP.


@pytest.mark.parametrize(
    ("status", "causes"), [(204, []), (500, []), (409, ["a refused `put_note` took effect"])]
)
def test_http_answers_set_and_report(t, status, causes):
    t.call("put_note", body="a")(204), t.call("put_note", body="b")(status), t.call("get_note")(200, "b")
    assert t.causes == causes


def test_http_requests_may_overlap(t):
    t.call("get_note")(404)
    put = t.call("put_note", 1, "a")
    t.call("get_note", 2)(200, "a"), put(204)
    assert t.causes == []
    t.call("get_note")(404)
    assert t.causes == ["`get_note` has an earlier value"]


# Recordings, and plans side by side.


def test_a_recording_shows_a_write_that_did_nothing(recording):
    recording.get("a"), recording.set("b"), recording.get("a")
    assert recording.causes == [EARLIER]


def test_an_unseen_client_that_has_shown_itself_may_do_anything(recording):
    recording.set("a"), recording.get("theirs"), recording.get("theirs"), recording.get("a")
    recording.send("open", key="k")(), recording.send("follow", key="k")()
    recording.log("theirs"), recording.push("yes", "drained"), recording.log("yes", "yes", start=2)
    (
        recording.list([("k", "a"), ("other", "x")]),
        recording.list([("k", "a"), ("other", "y")]),
        recording.wait(6),
    )
    assert recording.causes == []
    assert recording.ledger.unjudged["log", "an item came out that the trace does not show put"] == 2


def test_an_item_may_be_joined_with_that_of_an_unseen_client(recording):
    recording.send("open", key="k")(), recording.send("follow", key="k")()
    recording.push("a+b"), recording.log("theirs+a+b"), recording.wait(6)
    assert recording.causes == []


def test_a_recording_shows_an_altered_item_as_lost(recording):
    recording.send("open", key="k")(), recording.send("follow", key="k")()
    recording.push("é"), recording.log("?"), recording.wait(6)
    assert recording.causes == [LOST]


def test_a_finding_has_the_frames_of_the_other_plan(plans):
    one, other = plans
    one.set("a"), other.get("a"), other.get("b")
    [violation] = other.ledger.violations
    assert "(by `set` in another plan)" in violation.message
    assert [(entry.dir, entry.data["type"]) for entry in violation.related] == [
        ("send", "set"),
        ("recv", "result"),
    ]
    assert one.causes == []


def test_a_plan_waits_for_a_command_of_another(plans):
    one, other = plans
    one.send("set", key="k", value="a"), other.get("a"), other.monitor.models.finish()
    assert (one.monitor.models.held(), other.monitor.models.held()) == ([], ["values"])
    one.monitor.models.finish()
    assert other.monitor.models.held() == []
    assert (other.causes, other.ledger.checks["values"]) == ([], 1)


def test_a_command_that_no_clause_can_match_holds_nothing_back(t):
    t.send("push", 2, key="k", value="a"), t.send("push", 2, key="work", value="a")()
    t.event("dealt", key="k", value="old")
    assert t.monitor.models.held() == []


def test_what_an_outsider_does_in_one_plan_is_not_blamed_in_another(plans):
    one, other = plans
    one.set("a"), other.set("a", key="own"), one.monitor.models.outsider()
    for value in "xyx":
        other.list([("k", value), ("made", value), ("own", "a")])
    assert other.causes == []
    other.get("b", key="own")
    assert other.causes == [WRONG]


# Cost.


def many_open(kind, **fields):
    def write(t, size):
        answers = [
            t.send(kind, **{name: text.format(n) for name, text in fields.items()}) for n in range(size)
        ]
        for n in range(size):
            t.get("v", conn=2, key=str(n)), t.event("result", id="unasked", ok=True)
        for n, answer in enumerate(answers):
            answer(key=str(n))

    return write


def values_from_nowhere(t, size):
    for n in range(size):
        t.event("changed", key="k", value=str(n)), t.log(str(n), start=n)


def keys_come_and_go(t, size):
    for n in map(str, range(size)):
        t.set("v", key=n), t.list([(n, "v")]), t.send("delete", key=n)()


def outsiders(t, size):
    for n in range(size):
        t.set("v", key=str(n)), t.monitor.models.outsider()


def long_queue(t, size):
    t.send("follow", key="k")(), t.push(*map(str, range(size)))
    t.log(*(f"{n}+{n + 1}" for n in range(0, size, 2)))


@pytest.mark.parametrize(
    "write",
    [
        many_open("set", key="k", value="{}"),
        many_open("create", value="v"),
        many_open("push", key="k", value="same"),
        values_from_nowhere,
        keys_come_and_go,
        outsiders,
        long_queue,
    ],
    ids=["sets", "creates", "pushes", "unseen", "listings", "outsiders", "backlog"],
)
def test_the_work_grows_in_step_with_a_recording(spec, write):
    def calls(size):
        trace, count = Trace(spec, recorded=True), 0
        trace.send("open", key="k")()

        def note(frame, event, argument):
            nonlocal count
            count += 1

        sys.setprofile(note)
        try:
            write(trace, size)
        finally:
            sys.setprofile(None)
        return count

    assert calls(600) < 2.3 * calls(300)
