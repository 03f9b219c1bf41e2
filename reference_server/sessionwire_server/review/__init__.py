"""Reviews: threads on an artifact, and the remarks that are put to an agent one at a time.

A thread's agent is an ordinary session. What it said and did is read off the journal (`transcript`), and
only the rest is stored (`record`). Nothing here knows about sockets.
"""

from sessionwire_server.review.limits import ReviewRefusal
from sessionwire_server.review.reviews import Reviews
from sessionwire_server.review.watch import ThreadWatch

__all__ = ["ReviewRefusal", "Reviews", "ThreadWatch"]
