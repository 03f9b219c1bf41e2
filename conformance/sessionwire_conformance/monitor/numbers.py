"""A set of connection numbers that stays small however many connections there have been."""

from bisect import bisect_right


class Numbers:
    """Keeps runs of consecutive numbers, so its size is that of the gaps between them."""

    def __init__(self) -> None:
        self._edges: list[int] = []
        """In order: the first number of each run, and the one after its last."""

    def __contains__(self, number: int) -> bool:
        return bisect_right(self._edges, number) % 2 == 1

    def add(self, number: int) -> None:
        if number not in self:
            self._flip(number)

    def discard(self, number: int) -> None:
        if number in self:
            self._flip(number)

    def _flip(self, number: int) -> None:
        for edge in (number, number + 1):
            place = bisect_right(self._edges, edge)
            if place and self._edges[place - 1] == edge:
                del self._edges[place - 1]
            else:
                self._edges.insert(place, edge)
