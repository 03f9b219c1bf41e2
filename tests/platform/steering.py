"""A hook for Schemathesis, which points its requests at things that exist so that they reach the operations.

Most requests get an organisation of their own, in the state that the operation needs. Every fifth is left
with the ids that were generated, and every tenth with its whole path.
"""

from collections import Counter
from functools import cached_property
from itertools import count

import requests
import schemathesis

HOOK = {"config": {"url": "https://hook.invalid/x", "secret": "secret"}}
CHILD = {"label": "child", "publicKey": "ed25519:AAAA"}
CLAIMED = ("import_credentials", "import_heartbeat", "import_batch", "import_workflow", "finish_import")

http, numbers, seen = requests.Session(), count(), Counter()
http.trust_env = False


class World:
    """Each thing is made when it is first asked for. A property is named for the path parameter it fills."""

    def __init__(self, base, operation):
        self.base, self.operation, self.number = base, operation, next(numbers)
        self.name = self.sponsor = f"person{self.number}"
        self.token = self.post("/tokens", {"holder": self.name}, token="the-owners")["token"]

    def post(self, path, body=None, token=None):
        headers = {"authorization": f"Bearer {token or self.token}"}
        reply = http.post(self.base + path, json=body, headers=headers)
        assert reply.ok, f"{path}: {reply.text}"
        return reply.json()

    @cached_property
    def org(self):
        return self.post("/orgs", {"name": f"org{self.number}"})["name"]

    @property
    def owner(self):
        return self.org

    @cached_property
    def repo(self):
        if "import" in self.operation:
            source = {"url": "https://source.invalid/main", "mirror": True, "source_token": "secret"}
            self.post(f"/orgs/{self.org}/imports", source)
        else:
            self.post(f"/orgs/{self.org}/repos", {"name": "main"})
        return "main"

    @property
    def place(self):
        if self.operation.endswith("_user"):
            return f"/users/{self.name}"
        return f"/orgs/{self.org}" if self.operation.endswith("_org") else f"/repos/{self.org}/{self.repo}"

    @cached_property
    def hook(self):
        return self.post(f"{self.place}/hooks", HOOK)["id"]

    @cached_property
    def lead(self):
        """The token of an orchestrator."""
        token = self.post("/tokens", {"holder": f"{self.name}/lead", "grants": ["pr", "review"]})["token"]
        self.post(f"{self.place}/orchestrators", {"agent": f"{self.name}/lead"})
        return token

    @cached_property
    def label(self):
        lead = self.lead
        if "orchestrator" in self.operation:
            return "lead"
        self.post(f"{self.place}/agents/children", CHILD, lead)
        if self.operation == "resume_agent":
            self.post(f"{self.place}/agents/{self.name}/child/suspend")
        return "child"

    def register(self, place):
        return self.post(f"{place}/actions/runners", {"name": "one", "os": "linux", "arch": "x64"})

    def member(self):
        name = self.post("/tokens", {"holder": f"other{self.number}"}, "the-owners")["holder"]
        headers = {"authorization": f"Bearer {self.token}"}
        http.put(f"{self.base}/orgs/{self.org}/members/{name}", json={"role": "member"}, headers=headers)
        return name

    def parameter(self, name):
        makers = {
            "id": lambda: self.post("/tokens", {})["id"],
            "member": self.member,
            "number": lambda: self.post(f"{self.place}/pulls", {})["number"],
            "sha": lambda: "a" * 40,
            "delivery": lambda: self.post(f"{self.place}/hooks/{self.hook}/pings")["id"],
            "runner": lambda: self.register(self.place)["id"],
            "group": lambda: self.post(f"{self.place}/actions/runner-groups", {"name": "made"})["id"],
        }
        return makers[name]() if name in makers else getattr(self, name)

    def caller(self):
        """The token with which the operation can succeed, once whatever it needs has been done."""
        operation = self.operation
        if operation.startswith(("write_receipt", "spawn_child")):
            return self.lead
        if operation.startswith(("set_orchestrator", "list_orchestrators", "mention_agent", "list_children")):
            assert self.lead
        if operation.startswith(("list_hooks", "list_events")):
            assert self.hook
        if operation.startswith("list_runners"):
            self.register(self.place)
        if operation == "runner_heartbeat":
            return self.register(f"/users/{self.name}")["token"]
        if operation in (*CLAIMED, "retry_import", "cut_over_import"):
            claim = self.post(f"{self.place}/import/claim")["token"]
            if operation in CLAIMED:
                return claim
            outcome = {"warnings": []} | ({"error": "it failed"} if operation == "retry_import" else {})
            self.post(f"{self.place}/import/finish", outcome, claim)
        return self.token


@schemathesis.hook
def before_call(context, case, kwargs):
    operation = case.operation.definition.raw["operationId"]
    world = World(f"{case.operation.schema.get_base_url().rstrip('/')}/api/v1", operation)
    seen[operation] += 1
    loose, lost = seen[operation] % 5 == 0, seen[operation] % 10 == 0
    for name in list(case.path_parameters or ()):
        if not loose or (not lost and name in ("owner", "repo", "org", "name")):
            case.path_parameters[name] = world.parameter(name)
    case.headers.update({"Authorization": f"Bearer {world.caller()}", "Accept": "application/json"})
    if operation == "list_events":
        case.query = {**(case.query or {}), "wait": 0}
    if isinstance(case.body, dict) and not loose:
        names = {"agent": f"{world.name}/lead", "group": "default"}
        if operation.startswith(("create_organization", "rename_org")) and seen[operation] % 2:
            names["name"] = f"new{world.number}"
        case.body = case.body | {key: value for key, value in names.items() if key in case.body}
