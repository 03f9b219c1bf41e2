"""Orchestrators, and the agents that they spawn."""

from sessionwire_server.platform import Area
from sessionwire_server.platform.orchestrators import children, grants

__all__ = ["AREA"]

AREA = Area()
AREA.operation("list_orchestrators_repo", "list_orchestrators_org")(grants.listed)
AREA.operation("set_orchestrator_repo", "set_orchestrator_org")(grants.give)
AREA.operation("revoke_orchestrator_repo", "revoke_orchestrator_org")(grants.revoke)
AREA.operation("list_children")(children.listed)
AREA.operation("spawn_child", secret=True)(children.spawn)
AREA.operation("suspend_agent")(children.suspend)
AREA.operation("resume_agent")(children.resume)
