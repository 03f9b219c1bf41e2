"""Every node knows which keys the others have entered."""

from collections import Counter

from sessionwire_server.cluster.post import Post
from sessionwire_server.sessions.presence import Presence


class SharedPresence(Presence):
    def __init__(self, post: Post) -> None:
        self.others: dict[str, set[str]] = {}
        self._post = post
        self._here: Counter[str] = Counter()
        post.on("entered", lambda node, _, key: self.others.setdefault(node, set()).add(key))
        post.on("left", lambda node, _, key: self.others.get(node, set()).discard(key))
        post.on("present", lambda node, _, keys: self.others.update({node: set(keys)}))

    def enter(self, key: str) -> None:
        self._here[key] += 1
        if self._here[key] == 1:
            self._post.send("entered", key)

    def leave(self, key: str) -> None:
        self._here[key] -= 1
        if self._here[key] <= 0:
            del self._here[key]
            self._post.send("left", key)

    def elsewhere(self, key: str) -> bool:
        return any(key in keys for keys in self.others.values())

    async def settled(self) -> None:
        await self._post.flush()

    def retell(self, node: str | None) -> None:
        self._post.send("present", list(self._here), to=node)
