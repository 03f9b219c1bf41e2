// The server that sent this page: where it is, and what it offers.

import { signal } from "@preact/signals";
import type { Discovery } from "sessionwire-protocol";
import { CoreHttpClient } from "sessionwire-protocol/client";

/** It keeps the scheme and the prefix that the page was reached by. */
export const base = new URL(".", location.href).href;
export const http = new CoreHttpClient(base);
export const discovery = signal<Discovery | undefined>(undefined);

export function offers(capability: string): boolean {
  return discovery.value?.capabilities.includes(capability) ?? false;
}

/** A browser is not told why a WebSocket was refused, so this is asked first. It throws the reason. */
export async function discover(): Promise<void> {
  const response = await http.discovery({ timeoutMs: 10_000 });
  if (response.status === 200) discovery.value = response.body;
  // Signed out since the page was loaded: the server answers `/` with its sign-in page.
  if (response.status === 401 && discovery.value) location.reload();
  if (response.status === 401 || response.status === 403) throw new Error(response.body.error);
}

/** The address of an upload or a picture. An agent can name any other, which gets none. */
export function fileAddress(url: string): string | undefined {
  const { href } = new URL(`./${url.replace(/^\//, "")}`, base);
  return ["attachment/", "image/"].some((folder) => href.startsWith(base + folder)) ? href : undefined;
}
