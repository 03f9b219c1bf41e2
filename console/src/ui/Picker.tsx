// Suggestions for the `/command` or `@file` that is being typed.

import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { PickerItem } from "sessionwire-protocol";
import { describe } from "../state/notices";
import type { Session } from "../state/session";

const LIMIT = 30;
const PAUSE_MS = 60;

/** The word before the caret, and where it starts. */
export interface Mention {
  sign: "/" | "@";
  query: string;
  start: number;
}

interface Found {
  items: PickerItem[];
  error?: string;
  sign: Mention["sign"];
  query: string;
}

export function mentionBefore(text: string, caret: number): Mention | undefined {
  let start = caret;
  while (start > 0 && /\S/.test(text.charAt(start - 1))) start--;
  const sign = start < caret && text[start];
  if (sign !== "@" && !(sign === "/" && start === 0)) return undefined;
  return { sign, start, query: text.slice(start + 1, caret) };
}

export function asCommand(value: string): string {
  return value.startsWith("/") ? value : `/${value}`;
}

export function completion({ sign }: Mention, { value }: PickerItem): string {
  if (sign === "/") return asCommand(value);
  return /\s/.test(value) ? `@"${value}"` : `@${value}`;
}

/** The last suggestions stay while new ones are fetched, so that the list does not flicker. */
export function useSuggestions(session: Session | undefined, mention: Mention | undefined): Found | undefined {
  const [found, setFound] = useState<Found>();
  useEffect(() => {
    if (!session || !mention) return setFound(undefined);
    const { sign, query } = mention;
    const pick = sign === "/" ? "pickCommands" : "pickFiles";
    let wanted = true;
    const timer = setTimeout(async () => {
      const result = await session
        .command((client, sessionId) => client[pick]({ sessionId, query, limit: LIMIT }))
        .then(({ items = [] }) => ({ items }), (error: unknown) => ({ items: [], error: describe(error) }));
      if (wanted) setFound({ ...result, sign, query });
    }, PAUSE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [session, mention?.sign, mention?.query]);
  return found?.sign === mention?.sign ? found : undefined;
}

interface Props {
  found: Found;
  /** Whether more has been typed since these were asked for. */
  stale: boolean;
  active: number;
  choose: (item: PickerItem) => void;
}

export function Picker({ found, stale, active, choose }: Props) {
  useLayoutEffect(() => {
    document.getElementById(`suggestion-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [active]);
  const what = found.sign === "/" ? "Commands" : "Files";
  if (!found.items.length) {
    return <div class="picker nothing" role="status">{found.error ?? `No ${what.toLowerCase()} match.`}</div>;
  }
  return (
    // The editor keeps the focus.
    <ul id="picker" class="picker" role="listbox" aria-label={what} aria-busy={stale} tabIndex={-1} onMouseDown={(event) => event.preventDefault()}>
      {found.items.map((item, index) => (
        <li id={`suggestion-${index}`} role="option" aria-selected={index === active} onClick={() => choose(item)}>
          <span class="mono clip">{item.label}</span>
          <span class="tone-muted clip">{item.description}</span>
        </li>
      ))}
    </ul>
  );
}
