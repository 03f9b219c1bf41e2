"""Faults in orchestrators and their children."""

from tests.detection.faults.table import planter

fault = planter("platform", capability="platform")
PLATFORM = "sessionwire_server.platform"


@fault("orchestrators.within_parent", patch=f"{PLATFORM}.orchestrators.children._scopes_within")
def child_gets_a_grant_that_its_parent_lacks(scopes_within):
    return lambda parent, grants: scopes_within(parent, [each for each in grants if each != "merge"])


@fault("orchestrators.limit", patch=f"{PLATFORM}.orchestrators.store.grant_in")
def child_limit_is_one_too_high(grant_in):
    def laxer(*where):
        grant = grant_in(*where)
        return grant and grant._replace(child_limit=grant.child_limit + 1)

    return laxer


@fault("orchestrators.suspension", patch=f"{PLATFORM}.store.set_suspension")
def suspension_is_never_lifted(set_suspension):
    return lambda sql, account_id, at, by: at and set_suspension(sql, account_id, at, by)


@fault("orchestrators.cascade", patch=f"{PLATFORM}.store.revoke_account")
def revoked_children_keep_their_tokens(revoke_account):
    return lambda sql, account_id, at: None


@fault("orchestrators.listed", response="list_orchestrators")
def listed_grant_has_the_default_limit(exchange):
    if exchange.status == 200:
        with exchange.json() as page:
            for grant in page["orchestrators"]:
                grant["child_limit"] = 10
