"""What an agent is to the server, and the scripted one that comes with it."""

from sessionwire_server.agents.base import (
    Agent,
    AgentInfo,
    Model,
    Output,
    Prompt,
    Step,
    Text,
    Thinking,
    ToolCall,
    ToolContext,
    ToolResult,
    Usage,
)
from sessionwire_server.agents.scripted import ScriptedAgent
from sessionwire_server.files import Attachment

__all__ = [
    "Agent",
    "AgentInfo",
    "Attachment",
    "Model",
    "Output",
    "Prompt",
    "ScriptedAgent",
    "Step",
    "Text",
    "Thinking",
    "ToolCall",
    "ToolContext",
    "ToolResult",
    "Usage",
]
