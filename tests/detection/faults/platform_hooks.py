"""Faults in the event feed, and in keeping hooks."""

import json

from tests.detection.faults.table import planter

fault = planter("feed and webhooks", capability="platform")


def _change(exchange, ending, change):
    if exchange.status in (200, 201) and exchange.path.endswith(ending):
        body = json.loads(exchange.body)
        change(body)
        exchange.answer(exchange.status, body)


@fault("feed.order", http="api")
def feed_is_newest_first(exchange):
    _change(exchange, "/v1/events", lambda page: page["events"].reverse())


@fault("feed.exact_cursor", http="api")
def feed_cursor_is_that_of_the_first_event(exchange):
    _change(exchange, "/v1/events", lambda page: page.update(cursor=[*page["events"], page][0]["cursor"]))


@fault("feed.bad_cursor", http="api")
def feed_takes_a_cursor_past_its_end(exchange):
    if exchange.status == 422 and b"past the end" in exchange.body:
        exchange.answer(200, {"events": [], "cursor": "999999999999999"})


@fault("hooks.secret_hidden", http="api")
def new_hook_shows_its_secret(exchange):
    if exchange.status == 201:
        _change(exchange, "/hooks", lambda hook: hook["config"].update(secret="hush"))


@fault("hooks.listed_repo", http="api")
def redelivery_is_not_marked(exchange):
    _change(exchange, "/deliveries", lambda listed: [each.update(redelivery=False) for each in listed])
