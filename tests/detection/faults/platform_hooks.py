"""Faults in the event feed, and in keeping and delivering webhooks."""

import hmac

from tests.detection.faults.table import planter

fault = planter("feed and webhooks", capability="platform")
PLATFORM = "sessionwire_server.platform"


@fault("feed.exact_cursor", patch=f"{PLATFORM}.feed.store.between")
def feed_cursor_is_inclusive(between):
    return lambda sql, after, *rest: between(sql, after - 1, *rest)


@fault("feed.visibility", patch=f"{PLATFORM}.feed.reading._is_visible")
def feed_shows_everyone_everything(is_visible):
    return lambda call, address: True


@fault("feed.stream", request="list_events")
def feed_ignores_last_event_id(exchange):
    exchange.request_headers.pop("last-event-id", None)


@fault("hooks.secret_hidden", response="create_hook")
def new_hook_shows_its_secret(exchange):
    if exchange.status == 201:
        with exchange.json() as hook:
            hook["config"]["secret"] = "hush"


@fault("hooks.signed", patch=f"{PLATFORM}.hooks.signing.headers_of")
def signature_leaves_out_the_timestamp(headers_of):
    def body_alone(happening, content_type, guid, key, body, seconds):
        signature = "sha256=" + hmac.digest(key, body, "sha256").hex()
        headers = headers_of(happening, content_type, guid, key, body, seconds)
        return headers | dict.fromkeys(("x-gild-signature-256", "x-hub-signature-256"), signature)

    return body_alone


@fault("hooks.chosen_events", patch=f"{PLATFORM}.hooks.store.hooks_of")
def hook_is_sent_kinds_it_did_not_choose(hooks_of):
    return lambda sql, place: [hook._replace(events="push issues") for hook in hooks_of(sql, place)]
