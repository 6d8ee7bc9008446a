// A Stroop task as a stressor: colour words in another ink, against the clock. It is not scored.
import { h } from "../dom.js";

/** @type {Record<string, string>} */
const INKS = { red: "#ff5a4d", green: "#3ecf6a", blue: "#5c9dff", yellow: "#ffe14d" };
const NAMES = Object.keys(INKS);
const DEADLINE_MS = 1600;
/** @param {string[]} names */
const pick = (names) => names[Math.floor(Math.random() * names.length)];

/** @param {AbortSignal} signal */
export function stroop(signal) {
  const word = h("p", { class: "word" });
  const verdict = h("p");
  let ink = "";
  let deadline = 0;

  /** @param {string} text */
  function next(text) {
    verdict.textContent = text;
    ink = pick(NAMES);
    word.textContent = pick(
      NAMES.filter((name) => name !== ink && name.toUpperCase() !== word.textContent),
    ).toUpperCase();
    word.style.color = INKS[ink];
    clearTimeout(deadline);
    deadline = setTimeout(next, DEADLINE_MS, "Too slow");
  }

  addEventListener(
    "keydown",
    ({ key }) => NAMES[Number(key) - 1] && next(NAMES[Number(key) - 1] === ink ? "Right" : "Wrong"),
    { signal },
  );
  signal.addEventListener("abort", () => clearTimeout(deadline));
  next("Go");
  const keys = h(
    "p",
    {},
    "Keys: ",
    NAMES.map((name, index) => `${index + 1} ${name}`).join("  ·  "),
  );
  const all = new DocumentFragment();
  all.append(word, verdict, keys);
  return all;
}
