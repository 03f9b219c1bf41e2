import { useLayoutEffect, useRef, useState } from "preact/hooks";

const NEAR_PIXELS = 24;

/** Keeps a scrolling box at its end as its one child grows, until the reader scrolls up. */
export function useFollowing() {
  const box = useRef<HTMLDivElement>(null);
  const pinned = useRef(true);
  const [following, setFollowing] = useState(true);

  function follow(on: boolean): void {
    setFollowing((pinned.current = on));
    if (on) box.current?.scrollTo({ top: box.current.scrollHeight });
  }

  useLayoutEffect(() => {
    const element = box.current;
    if (!element?.firstElementChild) return undefined;
    let top = element.scrollTop;
    const settle = () => {
      const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_PIXELS;
      // Growth also leaves the end out of sight, so only a move upwards lets go.
      if (atEnd || element.scrollTop < top) setFollowing((pinned.current = atEnd));
      top = element.scrollTop;
    };
    const observer = new ResizeObserver(() => {
      if (pinned.current) element.scrollTop = element.scrollHeight;
      settle();
    });
    observer.observe(element);
    observer.observe(element.firstElementChild);
    element.addEventListener("scroll", settle, { passive: true });
    // What the reader opens must stay where it is.
    element.addEventListener("click", ({ target }) => {
      if ((target as Element).closest("details:not([open]) > summary")) setFollowing((pinned.current = false));
    });
    // If it fits in the box, nothing is resized, and the end is still in sight.
    const opened = new MutationObserver(() => pinned.current || settle());
    opened.observe(element, { childList: true, subtree: true });
    return () => {
      observer.disconnect();
      opened.disconnect();
    };
  }, []);

  return { box, following, follow };
}
