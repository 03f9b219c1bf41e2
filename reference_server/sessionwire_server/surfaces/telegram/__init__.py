"""A Telegram bot. `inbound` turns updates into calls on sessions, and `mirror` shows a session in a chat."""
