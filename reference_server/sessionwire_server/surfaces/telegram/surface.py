"""The surface's checks. The Bot API library is imported only once they have passed."""

import re
from functools import partial
from importlib.util import find_spec

from sessionwire_server.errors import StartupError
from sessionwire_server.surfaces.base import Host, Surface

_TOKEN = re.compile(r"[0-9]{1,18}:[A-Za-z0-9_-]+")
_USER = re.compile(r"[0-9]{1,18}")
_API = re.compile(r"https?://[^\s/?#]+(/[^\s?#]*)?")


def build(host: Host) -> Surface:
    settings = host.settings
    if settings.telegram_token is None:
        raise StartupError("set SESSIONWIRE_TELEGRAM_TOKEN to the token that BotFather gave you")
    token = settings.telegram_token.get_secret_value()
    if not _TOKEN.fullmatch(token):
        raise StartupError("--telegram-token: a bot's token is digits, a colon, and then letters and digits")
    if not all(map(_USER.fullmatch, settings.telegram_users)):
        raise StartupError("--telegram-users: give numeric ids, since a username can pass to someone else")
    if not _API.fullmatch(settings.telegram_api):
        raise StartupError("--telegram-api: give an http:// or https:// address with no query")
    if find_spec("telegram") is None:
        raise StartupError("its library is missing: pip install '.[telegram]' in a clone")
    from sessionwire_server.surfaces.telegram.bot import running

    users = frozenset(map(int, settings.telegram_users))
    return Surface(lifespan=partial(running, host.sessions, token, settings.telegram_api, users))
