// A held key, a double click or a double Enter must not answer the screen that comes next.
const DOUBLE_MS = 500;
let wentOnAt = Number.NEGATIVE_INFINITY;

export function justWentOn() {
  wentOnAt = performance.now();
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

export function ignoreRepeats() {
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    if (event.repeat && !event.key.startsWith("Arrow")) swallow(event);
    else if (event.key !== "Enter" && event.key !== " ") wentOnAt = Number.NEGATIVE_INFINITY;
  };
  // Enter and Space press a button by way of a click too.
  /** @param {MouseEvent} event */
  const onClick = (event) => {
    const isSecond = event.detail > 1 || event.target instanceof HTMLButtonElement;
    if (isSecond && performance.now() - wentOnAt < DOUBLE_MS) swallow(event);
    else wentOnAt = Number.NEGATIVE_INFINITY;
  };
  addEventListener("keydown", onKey, { capture: true });
  addEventListener("click", onClick, { capture: true });
}
