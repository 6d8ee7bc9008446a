// The stress estimate, and which signals drove it.
import { $, h, hint, percent, show } from "../dom.js";
import { SIGNALS, signed } from "../words.js";
import { bar, blindCover, standing, standingChips } from "./standing.js";

const SHORT_NAMES = { ...SIGNALS, eda: "Skin (EDA)", temperature: "Temperature" };
const FULL_BAR = 0.5; // of probability

function driverBar([signal, change]) {
  const width = Math.min(Math.abs(change) / FULL_BAR, 1) / 2;
  return bar(SHORT_NAMES[signal], change < 0 ? 0.5 - width : 0.5, width, signed(100 * change));
}

export function showStress({ t, latest: { stress }, drivers }) {
  const how = standing(stress, t - stress?.t);
  const bars = how.known ? Object.entries(drivers).map(driverBar) : [];
  show($("#stress"), h("h2", {}, "Stress"), blindCover(),
    h("div", { class: `stack fill estimate ${how.classes}` },
      h("div", { class: "heading" },
        h("p", { class: "verdict large" }, how.known ? stress.level : "Unknown"),
        how.known && h("p", { class: "hint number" }, `${Math.round(100 * stress.p_stress)}% probability`)),
      h("div", { class: "gauge" }, how.known && h("i", { style: { width: percent(stress.p_stress) } })),
      h("p", { class: "chips" }, standingChips(how)),
      bars.length > 0 && h("div", { class: "drivers signed" }, hint("What drove it, in points against rest"), bars)));
}
