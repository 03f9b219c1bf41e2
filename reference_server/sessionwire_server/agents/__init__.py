"""What an agent is to the server, and the scripted one that comes with it."""

from sessionwire_server.agents.base import (
    ALLOW_OR_REJECT,
    Agent,
    AgentInfo,
    Choice,
    Model,
    Notice,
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
    "ALLOW_OR_REJECT",
    "Agent",
    "AgentInfo",
    "Attachment",
    "Choice",
    "Model",
    "Notice",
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
