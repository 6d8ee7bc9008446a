// Which lanes the timeline has, with the events above them and the time below.
import { connection } from "../api.js";
import { $, h, percent, show } from "../dom.js";
import { reading } from "../readings.js";
import { clock, reasonText } from "../words.js";
import { Lane } from "./lane.js";
import { playhead } from "./playhead.js";
import { pointerLayer, showPosition } from "./pointer.js";
import { standing } from "./standing.js";

const TICKS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];
const LEAST_LABEL_PX = 40;
const MOST_TICKS = 12;
const TICK_PX = 48;
/** @param {Frame} [frame] */
const showsWave = (frame) => Boolean(frame?.traces.pulse?.[0].length);

/** @param {Frame} frame */
export const hasCameraAlone = ({ latest: { expression, signals }, traces, gaze }) =>
  Boolean(expression) &&
  (signals?.hr_source ?? "camera") === "camera" &&
  !gaze.path.length &&
  [traces.eda, traces.pulse, traces.pupil, traces.motion].every((trace) => !trace?.[0].length);

const stress = new Lane(
  "stress estimate",
  [{ dash: [4, 4] }, { width: 2 }],
  () => ({ fixed: [0, 1] }),
  { splits: () => [0, 0.5, 1], values: () => ["0", "50%", "100%"] },
);
const eda = new Lane("eda", [{}, { width: 0.8, dash: [2, 3] }], () => ({ least: 0.1 }));
const pulse = new Lane("pulse", [{}], (frame) => ({ least: showsWave(frame) ? 1e-6 : 20 }));
const pupil = new Lane("pupil", [{ width: 1.2 }], () => ({ least: 0.2 }));
const motion = new Lane("motion", [{ fill: "#8883", width: 1 }], () => ({ least: 0.1, floor: 0 }));
const [events, ruler] = [
  h("div", { class: "plot" }),
  h("div", { class: "plot", "aria-hidden": "true" }),
];

$("#lanes").append(
  h("div", { class: "lane events" }, h("header", {}, "Trials and notes"), events),
  ...[stress, eda, pulse, pupil, motion].map((lane) => lane.element),
  h("div", { class: "lane ruler" }, h("header"), ruler),
  pointerLayer,
);

let drawn = "";
addEventListener("resize", () => (drawn = ""));
matchMedia("(prefers-color-scheme: dark)").onchange = () => (drawn = "");

/** @param {Frame} frame */
export function showTimeline(frame) {
  showValues(frame);
  showPosition(frame);
  // While only the position moves over a finished recording, the traces stay as they are.
  const shown = [connection.monitor, playhead.recording, frame.from_s, frame.to_s, frame.end_s];
  const view = playhead.live || frame.loading ? "" : JSON.stringify([shown, frame.events]);
  if (view && view === drawn) return;
  drawn = view;
  const { traces } = frame;
  stress.draw(frame, traces.stress);
  eda.draw(frame, traces.eda, frame.responses);
  pulse.draw(frame, traces.pulse && showsWave(frame) ? traces.pulse : traces.heart_rate);
  pupil.draw(frame, traces.pupil);
  motion.draw(frame, traces.motion);
  showEvents(frame);
  showRuler(frame);
}

/** @param {Frame} frame */
function showValues(frame) {
  const { signals, stress: estimate } = frame.latest;
  const now = standing(signals, { ...frame, silent: [] }).stale ? null : signals;
  const p = standing(estimate, frame).stale ? null : estimate?.p_stress;
  /** @param {Signal} signal */
  const value = (signal) => (frame.silent?.includes(signal) ? "Stopped" : reading(signal, now));
  const responses = now?.scr_per_min != null && `${now.scr_per_min.toFixed(0)} responses/min`;
  stress.label("Stress", p != null && `${Math.round(100 * p)}%`);
  eda.label("EDA, ▾ responses", value("eda") || responses);
  const byCamera = now?.hr_source === "camera" || hasCameraAlone(frame);
  pulse.label(
    `${showsWave(frame) ? "Pulse wave" : "Heart rate"}${byCamera ? ", by camera" : now?.hr_source === "ecg" ? ", by ECG" : ""}`,
    value("pulse") || (byCamera && Boolean(now?.reason) && reasonText(String(now?.reason))),
  );
  pupil.label("Pupil size", value("pupil"));
  motion.label(
    "Movement",
    value("motion") || (now && frame.movement_g != null && `${frame.movement_g.toFixed(2)} g`),
  );
}

/** @param {Frame} frame */
function showEvents({ events: all, from_s, to_s }) {
  /** @param {number} t */
  const share = (t) => Math.max(0, (t - from_s) / (to_s - from_s));
  const instants = all.filter((event) => event.until_s == null);
  const nextAfter = new Map(instants.map((event, index) => [event, instants[index + 1]?.t]));
  const widthPx = events.clientWidth;
  show(
    events,
    all.map((event) => {
      const width = share(event.until_s ?? nextAfter.get(event) ?? to_s) - share(event.t);
      const style = { left: percent(share(event.t)), width: percent(width) };
      const label = event.completed === false ? `${event.label}, broken off` : event.label;
      const narrow = width * widthPx < Math.min(LEAST_LABEL_PX, 7 * label.length);
      const shape = `${event.until_s == null ? "instant" : "stretch"} ${narrow ? "narrow" : ""}`;
      return h(
        "span",
        {
          class: `${shape} ${event.kind}${event.completed === false ? " broken" : ""}`,
          style,
          title: `${clock(event.t)} ${label}`,
        },
        label,
      );
    }),
  );
}

/** @param {Frame} frame */
function showRuler({ from_s, to_s }) {
  const spanS = to_s - from_s;
  const most = Math.max(2, Math.min(MOST_TICKS, ruler.clientWidth / TICK_PX));
  const stepS = TICKS_S.find((each) => spanS / each <= most) ?? spanS / most;
  const ticks = [];
  for (let t = Math.ceil((from_s + spanS / 60) / stepS) * stepS; t < to_s - spanS / 60; t += stepS)
    ticks.push(t);
  show(
    ruler,
    ticks.map((t) => h("span", { style: { left: percent((t - from_s) / spanS) } }, clock(t))),
  );
}
