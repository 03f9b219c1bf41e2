import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./Icon";

interface Props {
  class: string;
  summary: ComponentChildren;
  /** Called only while it is open. */
  children: () => ComponentChildren;
  /** Holds until the reader opens or closes it. */
  suggested?: boolean;
}

export function Disclosure({ summary, children, suggested = false, class: name }: Props) {
  const [chosen, choose] = useState<boolean>();
  const open = chosen ?? suggested;
  return (
    <details class={name} open={open} onToggle={({ currentTarget }) => currentTarget.open !== open && choose(!open)}>
      <summary>
        {summary}
        <Icon name="chevron" />
      </summary>
      {open && children()}
    </details>
  );
}
