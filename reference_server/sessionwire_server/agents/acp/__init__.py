"""Any Agent Client Protocol agent, as an `Agent`.

agent, exchange   one of our runs: restoring the agent's session, prompting it, steering
turn, calls       one prompt's updates, cut into steps at tool calls
pool              which sessions have a process
link, peer, child one process: its ACP session, its JSON-RPC, its pipes
offer             the models and commands that it has named
prompts, views    content, to it and from it
"""

from sessionwire_server.agents.acp.agent import AcpAgent

__all__ = ["AcpAgent"]
