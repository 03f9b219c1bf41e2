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
    const changed = () => {
      if (pinned.current) element.scrollTop = element.scrollHeight;
      settle();
    };
    // Entries that leave at the top move the box upwards, even if as much is added at the end. So every change
    // is dealt with at once, before that move can be taken for the reader's.
    const mutations = new MutationObserver(changed);
    mutations.observe(element, { childList: true, subtree: true });
    const observer = new ResizeObserver(changed);
    observer.observe(element);
    observer.observe(element.firstElementChild);
    element.addEventListener("scroll", settle, { passive: true });
    // What the reader opens, or writes in, must stay where it is.
    element.addEventListener("click", ({ target }) => {
      if ((target as Element).closest("details:not([open]) > summary")) setFollowing((pinned.current = false));
    });
    element.addEventListener("focusin", ({ target }) => {
      if ((target as Element).matches("textarea, [contenteditable]")) setFollowing((pinned.current = false));
    });
    return () => {
      observer.disconnect();
      mutations.disconnect();
    };
  }, []);

  return { box, following, follow };
}
