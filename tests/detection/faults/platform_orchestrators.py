"""Faults in orchestrators and their children."""

import json

from tests.detection.faults.table import planter

fault = planter("platform", capability="platform")


@fault("orchestrators.within_parent", http="api")
def child_gets_a_scope_of_no_grant(exchange):
    if exchange.path.endswith("/agents/children") and exchange.status == 201:
        child = json.loads(exchange.body)
        exchange.answer(201, child | {"scopes": [*child["scopes"], "repo:write"]})


@fault("orchestrators.cascade", http="api")
def revocation_stops_at_the_children(exchange):
    if "/orchestrators/" in exchange.path and exchange.status == 200:
        reply = json.loads(exchange.body)
        exchange.answer(200, reply | {"revoked": reply["revoked"][:1]})


@fault("orchestrators.suspension", http="api")
def suspended_agent_is_still_served(exchange):
    if exchange.path.endswith("/orchestrators") and exchange.status == 403 and b"suspended" in exchange.body:
        exchange.answer(200, {"orchestrators": []})
