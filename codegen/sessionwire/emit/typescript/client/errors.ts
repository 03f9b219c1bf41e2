/** The close code of a connection that ended without one. */
export const DROPPED = 1006;

/** The client could not do what was asked of it. */
export class ClientError extends Error {
  override name = "ClientError";
}

/** The connection ended, or could not be made. */
export class ConnectionLost extends ClientError {
  override name = "ConnectionLost";
  readonly code: number;
  readonly reason: string;
  /** Whether the server may have carried the command out. */
  readonly sent: boolean;

  constructor(code: number, reason: string, sent = false) {
    const doubt = sent ? "; the command may have been carried out, and is not sent again" : "";
    super(`${reason || "the connection closed"} (close code ${code})${doubt}`);
    this.code = code;
    this.reason = reason;
    this.sent = sent;
  }
}

export class TimeoutError extends ClientError {
  override name = "TimeoutError";
}

/** An HTTP status that the spec does not declare, or one that refused a WebSocket. */
export class StatusError extends ClientError {
  override name = "StatusError";
  readonly status: number;
  readonly text: string;

  constructor(status: number, text: string) {
    super(`the server answered with HTTP status ${status}${text && `: ${text.slice(0, 200)}`}`);
    this.status = status;
    this.text = text;
  }
}

/** A JSON-RPC error. Throw one in a handler to send it. */
export class RpcError extends ClientError {
  override name = "RpcError";
  readonly code: number;
  readonly data: unknown;

  constructor(code: number, message: string, data?: unknown) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

export function errorFields({ code, message, data }: RpcError) {
  return data === undefined ? { code, message } : { code, message, data };
}
