// Felt and perceived emotion on one valence-arousal plane.
import { $, h, hint, show, svg } from "../dom.js";
import { affectText, blindCover, isKnown, standing, standingChips } from "./standing.js";

const KINDS = {
  felt: { title: "● Felt", shape: "m-5.5 0a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0" },
  perceived: { title: "◆ Perceived", shape: "m0-6.5l6.5 6.5-6.5 6.5-6.5-6.5z" },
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
 * @param {AffectKind} kind
 * @param {Known<Affect>} message
 * @param {import("./standing.js").Standing} how
 * @param {Point[]} trail
 */
function mark(kind, message, how, trail) {
  const { valence, arousal } = message;
  return svg(
    "g",
    { class: `mark ${kind} ${how.classes}` },
    svg("ellipse", {
      transform: `translate(${place(valence, arousal)})`,
      rx: spread(message.p_negative, message.p_positive),
      ry: spread(message.p_low, message.p_high),
    }),
    svg("polyline", { points: trail.map((point) => place(...point)).join(" ") }),
    svg("path", { d: `M${place(valence, arousal)}${KINDS[kind].shape}` }),
  );
}

const field = () => [
  svg("rect", { class: "field", x: -100, y: -100, width: 200, height: 200, rx: 6 }),
  svg("path", { class: "axes", d: "M-100 0H100M0-100V100" }),
  svg("text", { y: -104 }, "High arousal"),
  svg("text", { y: 111 }, "Low arousal"),
  svg("text", { y: -104, transform: "rotate(-90)" }, "Negative"),
  svg("text", { y: -104, transform: "rotate(90)" }, "Positive"),
];

const pending = () => h("span", { class: "hint" }, "Comes at the trial’s end");

/** @param {Frame} frame */
export function showEmotion({ t, latest, trails, gaze }) {
  /** @type {SVGElement[]} */
  const marks = [];
  const verdicts = /** @type {AffectKind[]} */ (Object.keys(KINDS)).map((kind) => {
    const message = latest[kind];
    const how = standing(message, t);
    const awaited = gaze.emotion && how.reason === "no_stimulus"; // said before the trial began
    if (isKnown(message)) marks.push(mark(kind, message, how, trails[kind]));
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
      svg(
        "svg",
        { viewBox: "-114 -114 228 228", role: "img", "aria-label": "Valence and arousal" },
        field(),
        marks,
      ),
      h(
        "aside",
        {},
        verdicts,
        hint("Line: the last 30 s.", h("br"), "Halo: half a standard deviation."),
      ),
    ),
  );
}
