// An ACP agent on the generated handler interface. Its turn asks the client three things.
import { dispatch, type Handler, RpcError } from "acp-protocol/handler";
import { parseCommand, type ResponseCommand } from "acp-protocol";

export function agent(print: (line: string) => void): (line: string) => Promise<void> {
  const send = (frame: object) => print(JSON.stringify({ jsonrpc: "2.0", ...frame }));
  let answered: (response: ResponseCommand) => void;
  const ask = (method: string, params: object) =>
    new Promise<ResponseCommand>((resolve) => {
      answered = resolve;
      send({ id: 1, method, params });
    });

  const handler: Handler = {
    initialize: ({ params }) => ({ protocolVersion: params.protocolVersion }),
    authenticate({ params }) {
      throw new RpcError(-32000, "Unknown method", params.methodId);
    },
    sessionNew: () => ({ sessionId: "s" }),
    sessionLoad: () => null,
    async sessionPrompt({ params: { sessionId } }) {
      const answers = [
        await ask("fs/read_text_file", { sessionId, path: "/a" }),
        await ask("fs/read_text_file", { sessionId }),
        await ask("_unknown", {}),
      ];
      const text = JSON.stringify(answers.map((one) => ("error" in one ? one.error.code : one.result)));
      const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
      send({ method: "session/update", params: { sessionId, update } });
      return { stopReason: "end_turn" };
    },
    sessionResume: () => ({}),
    sessionList: () => ({ sessions: [] }),
    sessionClose: () => ({}),
    sessionDelete: () => ({}),
    sessionCancel() {},
    cancelRequest() {},
    logout: () => ({}),
    sessionSetConfigOption: () => ({ configOptions: [] }),
    sessionSetMode: () => ({}),
    sessionwireProbe: () => null,
    response: (response) => answered(response),
  };
  return async (line) => {
    const reply = await dispatch(handler, parseCommand(line));
    if (reply) send(reply);
  };
}
