import type { ToolIcon } from "sessionwire-protocol";

const RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";

const TOOLS: Record<ToolIcon, string> = {
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
  edit: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  terminal: "M5 7l5 5-5 5M12 18h7",
  search: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l5 5",
  checklist: "M4 7l2 2 3-4M4 17l2 2 3-4M13 7h7M13 17h7",
  globe: `${RING}M3 12h18M12 3c5 5 5 13 0 18c-5-5-5-13 0-18`,
  upload: "M12 15V4M7 9l5-5 5 5M5 20h14",
  clock: `${RING}M12 7v5l3 2`,
  robot: "M5 8h14v12H5zM12 8V4M9 13v2M15 13v2M2 14h3M19 14h3",
};

const PATHS = {
  ...TOOLS,
  at: "M16 12a4 4 0 1 0-8 0a4 4 0 1 0 8 0v1.5a2.5 2.5 0 0 0 5 0V12a9 9 0 1 0-4 7.5",
  check: "M5 13l4 4L19 7",
  chevron: "M9 6l6 6-6 6",
  clip: "M19 12l-7 7a5 5 0 0 1-7-7l8-8a3.3 3.3 0 0 1 5 5l-8 8a1.5 1.5 0 0 1-2-2l7-7",
  close: "M6 6l12 12M18 6L6 18",
  comment: "M4 5h16v11H10l-4 4v-4H4z",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  down: "M12 5v14M6 13l6 6 6-6",
  folder: "M3 5h6l2 3h10v11H3z",
  fork: "M7 3v18M7 15c0-5 10-2 10-8V3M14 6l3-3 3 3",
  frames: "M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4",
  info: `${RING}M12 11v5M12 8v.1`,
  menu: "M4 7h16M4 12h16M4 17h16",
  person: "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4 21c1-8 15-8 16 0",
  plus: "M12 5v14M5 12h14",
  shield: "M12 3l8 3v6c0 4-3 8-8 9c-5-1-8-5-8-9V6z",
  stop: "M7 7h10v10H7z",
  up: "M12 19V5M6 11l6-6 6 6",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
