"""Surfaces translate between the outside and the sessions. They hold no session logic."""

SURFACES = {
    "console": "sessionwire_server.surfaces.console.surface:build",
    "metrics": "sessionwire_server.surfaces.metrics:build",
    "rpc": "sessionwire_server.surfaces.rpc.surface:build",
    "telegram": "sessionwire_server.surfaces.telegram.surface:build",
    "platform": "sessionwire_server.surfaces.platform.surface:build",
    "core": "sessionwire_server.surfaces.core.surface:build",
}
"""What `--surfaces` can name, and the function that takes a `Host` and returns its `Surface`.

Only those that are chosen are imported. Routes match in this order, and core takes every WebSocket path.
"""
