"""Chats of fixed members, of whom some may be the agents of sessions."""

from sessionwire_server.channel.channels import Channels
from sessionwire_server.channel.posting import ChannelRefusal, Draft

__all__ = ["ChannelRefusal", "Channels", "Draft"]
