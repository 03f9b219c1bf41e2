"""python-socketio on uvicorn and uvloop, in its quickest settings. It validates and stores nothing."""

import socket
import uuid

import socketio
import uvicorn

from benchmarks.speed.programs.deltas import deltas

server = socketio.AsyncServer(async_mode="asgi", async_handlers=False, transports=["websocket"])


@server.on("command")
async def answer(client: str, command: dict) -> dict:
    response = {"type": "response", "id": command["id"], "success": True}
    if command["type"] == "attach":
        session = command.get("sessionId") or str(uuid.uuid4())
        await server.enter_room(client, session)
        await server.emit("event", {"type": "attached", "sessionId": session, "head": 0}, to=client)
        await server.emit("event", {"type": "session_state", "status": "idle"}, to=client)
    elif command["type"] == "user_message":
        server.start_background_task(stream, command["sessionId"], command["text"])
    else:
        response["restored"] = []
    return response


async def stream(session: str, prompt: str) -> None:
    message = f"{session}:live:1"
    async for delta in deltas(prompt):
        await server.emit("event", {"type": "text_delta", "messageId": message, "delta": delta}, to=session)
    await server.emit("event", {"type": "session_state", "status": "idle"}, to=session)


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    print(f"ws://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    app = socketio.ASGIApp(server)
    config = uvicorn.Config(app, ws="websockets-sansio", ws_per_message_deflate=False, log_level="error")
    uvicorn.Server(config).run([listener])
