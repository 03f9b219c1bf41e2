"""Faults in tokens, and in what every route of the platform shares."""

from tests.detection.faults.table import planter

fault = planter("platform", capability="platform")
PLATFORM = "sessionwire_server.platform"


@fault("checks.order", request="create_pull")
def body_is_parsed_before_the_token(exchange):
    if not exchange.request_body.endswith(b"}"):
        exchange.answer(400, {"message": "the body is not JSON", "documentation_url": ""})


@fault("body.limit", patch="sessionwire_server.surfaces.platform.pipeline.MAX_BODY_BYTES")
def api_body_limit_is_one_too_high(limit):
    return limit + 1


@fault("idempotency.replays", request="write")
def idempotency_key_is_ignored(exchange):
    exchange.request_headers.pop("idempotency-key", None)


@fault("paging.complete", response="paged")
def page_has_no_link(exchange):
    exchange.headers.pop("link", None)


@fault("token.no_more_power", patch=f"{PLATFORM}.tokens._expiry")
def token_outlives_its_maker(expiry):
    return lambda call: expiry(call) if call.caller.token.id == "server" else "2999-01-01T00:00:00.000Z"


@fault("token.revoked", patch=f"{PLATFORM}.model.Token.is_live")
def revoked_token_still_works(_):
    return lambda token, at: True


@fault("token.admin_alone", patch=f"{PLATFORM}.model.Caller.has_scope")
def admin_implies_every_scope(has_scope):
    return lambda caller, scope: has_scope(caller, scope) or has_scope(caller, "admin")


@fault("repository.private", patch=f"{PLATFORM}.model.Caller.sees")
def private_repository_is_seen_by_all(_):
    return lambda caller, repository: True


@fault("token.recorded", response="list_tokens")
def listed_token_has_another_note(exchange):
    if exchange.status == 200:
        with exchange.json() as tokens:
            for token in tokens:
                token["note"] += "."


@fault("token.expires", patch=f"{PLATFORM}.model.Token.is_live")
def token_never_expires(is_live):
    return lambda token, at: is_live(token, "2000")


@fault("organization.members", response="list_members")
def former_admin_is_still_listed_as_one(exchange):
    if exchange.status == 200:
        with exchange.json() as members:
            if members and members[0]["name"].endswith("-a"):
                members[-1]["role"] = "admin"


@fault("repository.recorded", response="list_repositories_org")
def private_repository_is_listed_as_public(exchange):
    if exchange.status == 200:
        with exchange.json() as repositories:
            for repository in repositories:
                repository["private"] = False
