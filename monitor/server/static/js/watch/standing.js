// How far an estimate can be trusted: unknown, stale, weak, uncalibrated, or good.
import { chip, h, percent } from "../dom.js";
import { clock, reasonText } from "../words.js";

/** @typedef {ReturnType<typeof standing>} Standing */

const AXES = /** @type {const} */ (["valence", "arousal"]);

/**
 * @template {Message} M
 * @param {M | undefined} message
 * @returns {message is Known<M>}
 */
export const isKnown = (message) => message?.state === "ok";

/**
 * Judge a message at a frame's time, or as it was sent. It is stale once a signal behind it stops.
 * @param {Message | undefined} message
 * @param {Pick<Frame, "t" | "lost" | "silent">} [frame]
 */
export function standing(message, frame) {
  if (!message) return { known: false, reason: "", classes: "is-unknown" };
  const known = isKnown(message);
  const ageS = frame ? frame.t - message.t : 0;
  const cutOff = frame?.lost || message.inputs?.some((signal) => frame?.silent?.includes(signal));
  const stale = ageS > message.valid_for_s || Boolean(cutOff);
  const weakAxes = AXES.filter((axis) => message[`${axis}_evidence`] === "weak");
  const weak = known && (message.evidence === "weak" || weakAxes.length > 0);
  const uncalibrated = known && !message.calibrated;
  const flags = Object.entries({ unknown: !known, stale: known && stale, weak, uncalibrated });
  const classes = flags
    .filter(([, is]) => is)
    .map(([name]) => `is-${name}`)
    .join(" ");
  return {
    known,
    stale,
    weak,
    weakAxes,
    uncalibrated,
    ageS,
    classes,
    reason: String(message.reason),
  };
}

/** @param {Standing} how */
export function standingChips({ known, reason, stale, ageS, weak, weakAxes, uncalibrated }) {
  if (stale) return chip("stale", `Stale, ${clock(ageS)} old`, "Too old to act on");
  if (!known)
    return h("span", { class: "hint" }, reason ? reasonText(reason) : "No recent estimate");
  return [
    weak &&
      chip(
        "weak",
        `Weak evidence${weakAxes?.length === 1 ? `: ${weakAxes[0]}` : ""}`,
        "On people it had not seen, the model was little better than chance",
      ),
    uncalibrated &&
      chip("uncalibrated", "Uncalibrated", "No personal baseline or ratings were used"),
    !weak && !uncalibrated && chip("good", "Calibrated"),
  ];
}

/** @param {Affect} message */
export function affectText({ valence_label: valence, arousal_label: arousal }) {
  if (valence === "unknown") return `${arousal} arousal, valence unknown`;
  return arousal === "unknown" ? `${valence}, arousal unknown` : `${valence}, ${arousal} arousal`;
}

export const blindCover = () => h("p", { class: "empty when-blind" }, "Hidden in blind mode");

/**
 * @param {string} name
 * @param {number} from
 * @param {number} width
 * @param {string} text
 */
export const bar = (name, from, width, text) =>
  h(
    "div",
    { class: "bar" },
    h("span", {}, name),
    h(
      "span",
      { class: "track" },
      h("i", { style: { left: percent(from), width: percent(width) } }),
    ),
    h("span", { class: "number" }, text),
  );
