"""The reference server in this process, and a client of its API."""

from contextlib import contextmanager
from functools import partialmethod
from itertools import count

from starlette.testclient import TestClient

from sessionwire_server import Settings, create_app
from sessionwire_server.journal.database import fetches_all
from tests.postgres import store_in

BASE = "/api/v1"


class Api:
    """Paths are under `/api/v1`. A request is the owner's, unless it is given a `token`."""

    def __init__(self, client, settings):
        self.client, self.settings, self.app = client, settings, client.app
        self._names = count(1)

    def request(self, method, path, *, token=None, headers=None, **options):
        token = token or (self.settings.token and self.settings.token.get_secret_value())
        headers = ({"authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        return self.client.request(method, BASE + path, headers=headers, **options)

    get = partialmethod(request, "GET")
    post = partialmethod(request, "POST")
    put = partialmethod(request, "PUT")
    patch = partialmethod(request, "PATCH")
    delete = partialmethod(request, "DELETE")

    def made(self, path, body, **options):
        reply = self.post(path, json=body, **options)
        assert reply.status_code in (200, 201, 202), reply.text
        return reply.json()

    def organization(self):
        return self.made("/orgs", {"name": f"org{next(self._names)}"})["name"]

    def repository(self, org=None, name="widgets", **fields):
        """Its full name. It is in a new organisation, unless one is given."""
        return self.made(f"/orgs/{org or self.organization()}/repos", {"name": name, **fields})["full_name"]

    def token(self, **fields):
        return self.made("/tokens", {key: value for key, value in fields.items() if value is not None})[
            "token"
        ]

    def member(self, org, name, role="member"):
        """The token of a person who is in the organisation."""
        token = self.token(holder=name)
        assert self.put(f"/orgs/{org}/members/{name}", json={"role": role}).status_code == 200
        return token

    def read(self, work):
        """Run a function of a connection on the store."""
        return self.client.portal.call(self.app.state.sessions.journal.database.read, work)

    def everything(self):
        """The whole store, to show that a request changed nothing."""
        return self.read(every_row)


def every_row(sql):
    listed = "SELECT name FROM sqlite_master WHERE type = 'table'"
    if fetches_all(sql):
        listed = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename !~ '^store_'"
    tables = [name for (name,) in sql.execute(listed).fetchall() if not name.startswith("cluster_")]
    return {name: sorted(sql.execute(f"SELECT * FROM {name}").fetchall(), key=repr) for name in tables}


@contextmanager
def serving(folder, **settings):
    settings = Settings(**{"store": store_in(folder), "root": folder, "surfaces": ["platform"]} | settings)
    with TestClient(create_app(settings), base_url="http://127.0.0.1") as client:
        yield Api(client, settings)
