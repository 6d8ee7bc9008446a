// Every station on the broker, one tile each.
import { get } from "../api.js";
import { $, chip, facts, h, hint, show } from "../dom.js";
import { affectText, isKnown, standing, standingChips } from "../watch/standing.js";
import { bySignal, SIGNALS, sentence } from "../words.js";
import { TONES } from "./signals.js";

export async function update() {
  const stations = await get("stations");
  const tiles = Object.keys(stations)
    .sort()
    .map((name) => tile(name, stations[name]));
  show($("#stations"), tiles.length ? tiles : hint("No station has been heard yet."));
}

/**
 * @param {string} name
 * @param {Latest} latest
 */
function tile(name, { status = {}, stress, felt, perceived }) {
  /**
   * @template {Message} M
   * @param {M | undefined} message
   * @param {(message: Known<M>) => string} words
   */
  const estimate = (message, words) => {
    const how = standing(message); // the server leaves out what has expired
    return [isKnown(message) ? words(message) : "Unknown", standingChips(how)];
  };
  return h(
    "div",
    { class: "card stack", "data-station": name },
    h(
      "div",
      { class: "heading" },
      h("h2", {}, name),
      h(
        "span",
        { class: "chips" },
        status.source && status.source !== "live" && chip("warn", sentence(String(status.source))),
        status.recording === "on" && chip("on-air", "Recording"),
        status.recording === "failed" && chip("bad", "Recording failed"),
        status.online === undefined
          ? chip("stale", "Not known", "This monitor cannot hear the broker at present")
          : chip(status.online ? "good" : "bad", status.online ? "Online" : "Offline"),
      ),
    ),
    status.online &&
      h(
        "div",
        { class: "estimate" },
        facts([
          [
            "Stress",
            estimate(
              stress,
              (m) => `${sentence(String(m.level))}, ${Math.round(100 * m.p_stress)}%`,
            ),
          ],
          ["Felt", estimate(felt, (m) => sentence(affectText(m)))],
          ["Perceived", estimate(perceived, (m) => sentence(affectText(m)))],
        ]),
      ),
    h(
      "p",
      { class: "chips" },
      bySignal(SIGNALS).map(([signal, title]) => {
        const state = status[signal];
        if (!state || state === "absent") return null;
        return chip(TONES[state], state === "good" ? title : `${title} ${state}`);
      }),
    ),
  );
}
