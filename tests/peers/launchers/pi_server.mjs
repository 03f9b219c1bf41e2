// `node pi_server.mjs SOCKET`: the real pi-server with its own test host and two sessions. Prints the URL.
import { TestServerHost } from "@earendil-works/pi-server/testing";
import { createUnixServer } from "@earendil-works/pi-server/unix";

const path = process.argv[2];
const host = new TestServerHost();
await host.seed("first");
await host.seed("second");
const serverId = "11111111-1111-4111-8111-111111111111";
await createUnixServer(host, { path, serverId, handshakeTimeoutMs: 2000 }).start();
console.log(`unix:${path}`);
