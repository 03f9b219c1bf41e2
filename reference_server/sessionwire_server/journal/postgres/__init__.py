"""The store as a PostgreSQL database, which any number of servers may share. It is an optional extra."""

from sessionwire_server.errors import StartupError

try:
    import psycopg  # noqa: F401
    import psycopg_pool  # noqa: F401
except ImportError:
    raise StartupError("a PostgreSQL store needs psycopg: pip install '.[postgresql]' in a clone") from None
