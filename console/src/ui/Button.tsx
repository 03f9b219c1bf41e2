import { useState } from "preact/hooks";
import { attempt } from "../state/notices";
import { Icon, type IconName } from "./Icon";

interface Props {
  icon: IconName;
  label: string;
  onClick: () => void;
  id?: string;
  kind?: "primary" | "solid";
  disabled?: boolean;
  expanded?: boolean;
}

export function IconButton({ icon, label, kind, expanded, ...rest }: Props) {
  return (
    <button type="button" class={`round ${kind ?? ""}`} aria-label={label} title={label} aria-expanded={expanded} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

export function CopyButton({ label, text }: { label: string; text: string }) {
  const [copied, setCopied] = useState(false);
  if (!isSecureContext) return null; // there is no clipboard without TLS, except on loopback

  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }

  return <IconButton icon={copied ? "check" : "copy"} label={label} onClick={() => attempt("Nothing was copied", copy())} />;
}
