// Makes many items one stop for the Tab key, with the arrow keys to move among them.

export const UP_AND_DOWN = { ArrowUp: -1, ArrowDown: 1, PageUp: -8, PageDown: 8, Home: -Infinity, End: Infinity };
export const LEFT_AND_RIGHT = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/** `steps` says by how many items each key moves. */
export function roving(
  container: HTMLElement,
  items: HTMLElement[],
  steps: Record<string, number>,
  onMove?: (at: number) => void,
): void {
  let current = items[0];
  for (const item of items) item.tabIndex = item === current ? 0 : -1;
  container.addEventListener("focusin", ({ target }) => {
    if (!current || !items.includes(target as HTMLElement)) return;
    current.tabIndex = -1;
    current = target as HTMLElement;
    current.tabIndex = 0;
  });
  container.addEventListener("keydown", (event) => {
    const [from, step] = [items.indexOf(event.target as HTMLElement), steps[event.key]];
    if (from < 0 || step === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const to = Math.min(Math.max(from + step, 0), items.length - 1);
    items[to]?.focus({ preventScroll: true });
    items[to]?.scrollIntoView({ block: "nearest" });
    if (to !== from) onMove?.(to);
  });
}
