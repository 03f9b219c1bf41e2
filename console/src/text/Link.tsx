import type { ComponentChildren } from "preact";

const SAFE_ADDRESS = /^(https?:\/\/|mailto:)/i;

/** A link that an agent or a user wrote. With any other scheme, only its label is shown. */
export function Link({ href, children }: { href: string; children: ComponentChildren }) {
  if (!SAFE_ADDRESS.test(href)) return <span title={href}>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}
