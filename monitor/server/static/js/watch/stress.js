// The stress estimate, and which signals drove it.
import { $, h, hint, show, svg } from "../dom.js";
import { bySignal, SIGNALS, signed } from "../words.js";
import { bar, blindCover, isKnown, standing, standingChips } from "./standing.js";

const SHORT_NAMES = { ...SIGNALS, eda: "Skin (EDA)", temperature: "Temperature" };
const COURSE_S = 300;
const FULL_BAR = 0.5; // of probability

/** @param {[Signal, number]} driver */
function driverBar([signal, change]) {
  const width = Math.min(Math.abs(change) / FULL_BAR, 1) / 2;
  return bar(SHORT_NAMES[signal], change < 0 ? 0.5 - width : 0.5, width, signed(100 * change));
}

/**
 * The last minutes. The line is solid where the estimate is calibrated and its evidence good.
 * @param {Trace} trace
 * @param {number} t
 */
function course([times, all, firm], t) {
  /** @param {(number | null)[]} values */
  const line = (values) =>
    values
      .map((p, i) =>
        p === null ? "" : `${values[i - 1] == null ? "M" : "L"}${(times[i] - t).toFixed(0)} ${-p}`,
      )
      .join("");
  const attributes = {
    viewBox: `${-COURSE_S} -1.05 ${COURSE_S} 1.1`,
    preserveAspectRatio: "none",
    role: "img",
  };
  return h(
    "div",
    { class: "course fill", title: "From 0 to 100%. Dashed: uncalibrated, or weak evidence." },
    svg(
      "svg",
      { ...attributes, "aria-label": "Stress in the last five minutes" },
      svg("path", { class: "half", d: `M${-COURSE_S} -0.5H0` }),
      svg("path", { class: "doubtful", d: line(all) }),
      svg("path", { d: line(firm) }),
    ),
  );
}

/** @param {Frame} frame */
export function showStress(frame) {
  const { t, latest, drivers, stress_course } = frame;
  const { stress } = latest;
  const how = standing(stress, frame);
  const bars = how.known ? bySignal(drivers).map(driverBar) : [];
  show(
    $("#stress"),
    h("h2", {}, "Stress"),
    blindCover(),
    h(
      "div",
      { class: `stack fill estimate ${how.classes}` },
      h(
        "div",
        { class: "heading" },
        h("p", { class: "verdict large" }, isKnown(stress) ? stress.level : "Unknown"),
        isKnown(stress) &&
          h("p", { class: "hint number" }, `${Math.round(100 * stress.p_stress)}% probability`),
      ),
      h("p", { class: "chips" }, standingChips(how)),
      course(stress_course, t),
      bars.length > 0 &&
        h("div", { class: "drivers signed" }, hint("What drove it, in points"), bars),
    ),
  );
}
