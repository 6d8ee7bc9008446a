// The layer over the lanes: it shows the position, and a click seeks, a drag or the wheel zooms.
// A drag also chooses the stretch that a review's next mark covers; with Shift it does only that.
import { h, percent } from "../dom.js";
import { chooseStretch, chosenStretch } from "./notes.js";
import { playhead } from "./playhead.js";

const LEAST_DRAG_PX = 6;
const line = h("i", { class: "position" });
const selection = h("i", { class: "selection", hidden: true });
const chosen = h("i", { class: "selection chosen", hidden: true });
export const pointerLayer = h("div", { class: "pointer" }, chosen, selection, line);
/** @type {number | null} */
let pressedAt = null; // as a share of the width

/** @param {PointerEvent} event */
function shareAt({ clientX }) {
  const { left, width } = pointerLayer.getBoundingClientRect();
  return Math.max(0, Math.min((clientX - left) / width, 1));
}

/** @param {Frame} frame */
export function showPosition({ t, from_s, to_s }) {
  line.hidden = playhead.live && playhead.playing;
  line.style.left = percent((t - from_s) / (to_s - from_s));
  const [left, right] = (chosenStretch() ?? [0, 0]).map((s) =>
    Math.max(0, Math.min((s - from_s) / (to_s - from_s), 1)),
  );
  chosen.hidden = right <= left;
  Object.assign(chosen.style, { left: percent(left), width: percent(right - left) });
}

pointerLayer.onpointerdown = (event) => {
  if (event.button) return;
  pressedAt = shareAt(event);
  pointerLayer.setPointerCapture(event.pointerId);
};

pointerLayer.onpointermove = (event) => {
  if (pressedAt === null) return;
  const width = Math.abs(shareAt(event) - pressedAt);
  selection.hidden = width * pointerLayer.clientWidth < LEAST_DRAG_PX;
  Object.assign(selection.style, {
    left: percent(Math.min(pressedAt, shareAt(event))),
    width: percent(width),
  });
};

pointerLayer.onpointerup = (event) => {
  if (pressedAt === null) return;
  const { from_s, to_s } = playhead.shown;
  const [first, second] = [pressedAt, shareAt(event)].map(
    (share) => from_s + share * (to_s - from_s),
  );
  if (!selection.hidden) chooseStretch(Math.min(first, second), Math.max(first, second));
  if (event.shiftKey && playhead.recording) return playhead.onchange();
  if (!selection.hidden) playhead.showSpan(Math.abs(second - first));
  playhead.seek((first + second) / 2);
};

pointerLayer.onlostpointercapture = () => {
  pressedAt = null;
  selection.hidden = true;
};

pointerLayer.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    if (event.deltaY) playhead.zoom(event.deltaY > 0 ? 1.25 : 0.8);
  },
  { passive: false },
);
