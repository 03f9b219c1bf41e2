"""Webhooks: their records, the outbox of deliveries, and the courier that empties it."""
