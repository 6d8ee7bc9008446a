// Felt and perceived emotion on one valence-arousal plane.
import { $, h, hint, show, svg } from "../dom.js";
import { affectText, blindCover, isKnown, standing, standingChips } from "./standing.js";

const KINDS = {
  felt: { title: "● Felt", shape: "m-5.5 0a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0" },
  perceived: { title: "◆ Perceived", shape: "m0-6.5l6.5 6.5-6.5 6.5-6.5-6.5z" },
};
const SIDES = {
  high: "High arousal",
  low: "Low arousal",
  negative: "Negative",
  positive: "Positive",
};
const REACH = 92; // from the centre to a value of 1; the field's edge is at 100
/**
 * @param {number} valence
 * @param {number} arousal
 */
const place = (valence, arousal) =>
  `${(REACH * valence).toFixed(1)},${(-REACH * arousal).toFixed(1)}`;

/**
 * Half the standard deviation of classes worth -1, 0 and 1.
 * @param {number} low
 * @param {number} high
 */
const spread = (low, high) => (REACH / 2) * Math.sqrt(Math.max(0, low + high - (high - low) ** 2));

/**
 * An estimate with one axis unknown could be anywhere along that axis, so it is a band.
 * @param {number} value
 * @param {number} reach
 * @param {boolean} upright
 */
function band(value, reach, upright) {
  const transform = `rotate(${upright ? 90 : 0}) translate(0 ${(-REACH * value).toFixed(1)})`;
  return [
    svg("rect", { transform, x: -100, y: -reach, width: 200, height: 2 * reach }),
    svg("line", { transform, x1: -100, x2: 100 }),
  ];
}

/**
 * @param {AffectKind} kind
 * @param {Known<Affect>} message
 * @param {Point[]} trail
 */
function shapes(kind, message, trail) {
  const { valence, arousal } = message;
  const rx = spread(message.p_negative, message.p_positive);
  const ry = spread(message.p_low, message.p_high);
  if (message.valence_label === "unknown") return band(arousal, ry, false);
  if (message.arousal_label === "unknown") return band(valence, rx, true);
  return [
    svg("ellipse", { transform: `translate(${place(valence, arousal)})`, rx, ry }),
    svg("polyline", { points: trail.map((point) => place(...point)).join(" ") }),
    svg("path", { d: `M${place(valence, arousal)}${KINDS[kind].shape}` }),
  ];
}

/** @param {SVGElement[]} marks */
const plane = (marks) =>
  h(
    "div",
    { class: "square" },
    svg(
      "svg",
      { viewBox: "-100 -100 200 200", role: "img", "aria-label": "Valence and arousal" },
      svg("rect", { class: "field", x: -100, y: -100, width: 200, height: 200, rx: 6 }),
      svg("path", { class: "axes", d: "M-100 0H100M0-100V100" }),
      marks,
    ),
    Object.entries(SIDES).map(([side, text]) => h("span", { class: side }, text)),
  );

const pending = () => h("span", { class: "hint" }, "Comes at the trial’s end");

/** @param {Frame} frame */
export function showEmotion(frame) {
  const { latest, trails, gaze } = frame;
  /** @type {SVGElement[]} */
  const marks = [];
  const verdicts = /** @type {AffectKind[]} */ (Object.keys(KINDS)).map((kind) => {
    const message = latest[kind];
    const how = standing(message, frame);
    const awaited = gaze.emotion && how.reason === "no_stimulus"; // said before the trial began
    if (isKnown(message))
      marks.push(
        svg("g", { class: `mark ${kind} ${how.classes}` }, shapes(kind, message, trails[kind])),
      );
    return h(
      "div",
      { class: `${kind} ${how.classes}` },
      h("h3", {}, KINDS[kind].title, message?.trial && `, trial ${message.trial}`),
      h("p", { class: "verdict" }, isKnown(message) ? affectText(message) : "Unknown"),
      h("p", { class: "chips" }, awaited ? pending() : standingChips(how)),
    );
  });
  show(
    $("#emotion"),
    h("h2", {}, "Emotion"),
    blindCover(),
    h(
      "div",
      { class: "plane fill estimate" },
      h("figure", {}, plane(marks)),
      h(
        "aside",
        {},
        verdicts,
        hint("Trail: the last 30 s. Halo: half a standard deviation. Band: one axis unknown."),
      ),
    ),
  );
}
