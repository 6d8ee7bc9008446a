// The signal check: each sensor's state, and what to do about it.
import { $, chip, h, hint, show, table } from "../dom.js";
import { reading } from "../readings.js";
import { clock, SIGNALS, sentence } from "../words.js";

/** @type {Record<SensorState, Tone>} */
export const TONES = { good: "good", poor: "warn", silent: "bad", absent: "absent" };

/**
 * Advice whose further lines are for the study file.
 * @param {string} advice
 */
function remedy(advice) {
  const [text, ...lines] = advice.split("\n");
  return h("div", {}, h("p", {}, text), lines.length > 0 && h("pre", {}, lines.join("\n")));
}

/** @param {Desk} desk */
export function update({ sensors = [], streams = [], signals }) {
  show(
    $("#sensors"),
    sensors.map(({ name, device, state, quality, advice }) =>
      h(
        "div",
        { class: "sensor", "data-sensor": name },
        h("div", {}, h("b", {}, SIGNALS[name]), hint(device)),
        chip(TONES[state], sentence(state)),
        h(
          "div",
          { class: "number" },
          state === "good" && reading(name, signals),
          (state === "good" || state === "poor") && hint(`${Math.round(100 * quality)}% usable`),
        ),
        state === "good" ? hint("Ready.") : remedy(advice),
      ),
    ),
  );
  show(
    $("#streams"),
    table(
      ["Name", "Type", "Computer", "Declared rate", "Used for", "Last sample"],
      streams.map(({ name, type, host, rate_hz, roles, silent_s, advice }) => [
        name,
        type,
        host,
        rate_hz ? `${+rate_hz.toFixed(1)} Hz` : "Irregular",
        [roles.join(", ") || "Nothing", advice && h("div", { class: "hint" }, remedy(advice))],
        silent_s === null ? "None yet" : silent_s < 3 ? "Just now" : `${clock(silent_s)} ago`,
      ]),
      "No stream has been found yet. Start each sensor’s program; its stream appears here by itself.",
    ),
  );
}
