"""The event feed: what happened on the platform, in one order for every reader."""
