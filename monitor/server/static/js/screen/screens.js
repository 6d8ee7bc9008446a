// Each kind of screen. It calls `shown` once it is visible, and `done` when it is over.
import { h } from "../dom.js";
import { check, clip } from "./clips.js";
import { questions } from "./questions.js";
import { stroop } from "./stroop.js";

const cross = () => h("p", { class: "cross" }, "+");
/** @param {string} text */
const prose = (text) => h("p", { class: "prose" }, text);
/** @type {Record<string, ((signal: AbortSignal) => Node) | undefined>} */
const ACTIVITIES = { stroop, breathing: () => h("div", { class: "breath" }) };

/**
 * @param {StageScreen} screen
 * @param {ScreenHost} stage
 * @param {...(Node | string)} children
 */
function timed({ duration_s }, { main, shown, done }, ...children) {
  main.append(...children);
  requestAnimationFrame(() => {
    shown();
    if (duration_s) setTimeout(done, 1000 * duration_s);
  });
}

/** @type {{ [Kind in ScreenKind]: (screen: StageScreen<Kind>, stage: ScreenHost) => void }} */
const SCREENS = {
  instruction: (screen, stage) =>
    timed(
      screen,
      stage,
      screen.title ? h("h1", {}, screen.title) : "",
      prose(screen.text),
      h("button", { onclick: () => stage.done() }, "Continue"),
      h("p", { class: "keys" }, "Click, or press Enter."),
    ),
  cross: (screen, stage) => timed(screen, stage, cross()),
  rest: (screen, stage) => timed(screen, stage, screen.text ? prose(screen.text) : "", cross()), // the server ends it
  grey(screen, stage) {
    const level = Math.round(255 * screen.brightness);
    stage.main.style.background = `rgb(${level} ${level} ${level})`;
    timed(screen, stage, h("div", { class: "dot" }));
  },
  task: (screen, stage) =>
    timed(
      screen,
      stage,
      prose(screen.text),
      ACTIVITIES[screen.activity ?? ""]?.(stage.signal) ?? "",
    ),
  questions: (screen, stage) => timed(screen, stage, questions(screen, stage.done)),
  clip,
  check,
};

/**
 * @template {ScreenKind} Kind
 * @param {StageScreen<Kind>} screen
 * @param {ScreenHost} stage
 */
export const draw = (screen, stage) => SCREENS[screen.kind](screen, stage);
