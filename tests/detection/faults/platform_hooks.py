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


@fault("hooks.kept_repo", response="list_hooks_repo")
def listed_hook_has_its_first_events(exchange):
    exchange.body = exchange.body.replace(b'"issues"', b'"push"')


@fault("hooks.kept_org", response="list_hooks_org")
def hooks_of_an_organisation_are_not_listed(exchange):
    if exchange.status == 200:
        exchange.answer(200, [])


@fault("hooks.written", patch=f"{PLATFORM}.hooks.operations._save")
def patch_resets_the_content_type(save):
    def resetting(call, hook, given):
        return save(call, hook._replace(content_type="json") if "events" in given else hook, given)

    return resetting


@fault("feed.complete", patch=f"{PLATFORM}.feed.reading.read")
def feed_from_its_start_leaves_out_a_push(read):
    def lossy(call, after, repository_ids):
        batch = read(call, after, repository_ids)
        kept = [event for event in batch.events if after or event["payload"] != {"n": 2}]
        return batch._replace(events=kept)

    return lossy
