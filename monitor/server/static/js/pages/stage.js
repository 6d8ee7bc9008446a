// The operator's side of the participant's screen: open it, start a protocol, follow it, stop it.
import { attempt, confirmed } from "../dialogs.js";
import { button, chip, h, hint, show } from "../dom.js";
import { bySignal, clock, SIGNALS } from "../words.js";

const openScreen = () => open("/participant", "participant", "popup,width=1100,height=720");

async function stop() {
  const text = "What was recorded so far is kept. An unfinished calibration changes nothing.";
  if (await confirmed("Stop this protocol?", text, "Stop")) await attempt("DELETE", "stage");
}

/** @type {Partial<Record<ScreenKind, string>>} */
const EARLY_ENDS = { rest: "End the rest now", task: "End the task now" };
/** @type {Partial<Record<ScreenKind, string>>} */
const SKIPS = {
  cross: "Leaves out this trial and its ratings",
  clip: "Marks this trial as not completed, and leaves out its ratings",
  task: "Marks this task as not completed, and leaves out the rest of it with its ratings",
  grey: "Leaves out the grey steps, which then change nothing",
};

/**
 * @param {HTMLElement} card
 * @param {Stage} stage
 */
export function showStage(card, stage) {
  const opener = button("Open participant’s screen", "open", openScreen, {
    class: stage.screen_open ? null : "primary",
  });
  show(card, stage.screen ? running(stage, stage.screen, opener) : idle(stage, opener));
}

/**
 * @param {Stage} stage
 * @param {HTMLElement} opener
 */
function idle({ screen_open: isOpen, outcome }, opener) {
  const status = isOpen ? chip("good", "Open") : chip("absent", "Not open");
  const advice = isOpen
    ? "It shows the notice until you start a protocol."
    : "Open it, drag it to the participant’s display, and switch it to full screen there.";
  return [
    h("div", {}, h("h2", {}, "Participant’s screen ", status), hint(outcome || advice)),
    h("p", { class: "actions" }, opener),
  ];
}

/**
 * @param {Stage} stage
 * @param {StageScreen} screen
 * @param {HTMLElement} opener
 */
function running({ title, paused, screen_open: isOpen, done, total, clean }, screen, opener) {
  const { key, kind, label } = screen;
  /** @param {string} path */
  const post = (path) => () => attempt("POST", `stage/${path}`);
  const waiting = chip("warn", "Waiting for the screen, in full screen");
  const status = paused ? chip("warn", "Paused") : isOpen ? chip("on-air", "Running") : waiting;
  const earlyEnd = EARLY_ENDS[kind];
  return [
    h(
      "div",
      {},
      h("h2", {}, `${title} `, status),
      hint(
        `Step ${done + 1} of ${total}: ${label}`,
        kind === "rest" && !paused && ", counting clean seconds",
        kind === "task" && `, ${clock(Math.ceil(screen.duration_s ?? 0))} left`,
      ),
    ),
    // The buttons that are always there keep their places, so that no click lands on another.
    h(
      "p",
      { class: "actions" },
      !isOpen && opener,
      earlyEnd && button(earlyEnd, `end ${key}`, post(`${key}/end`)),
      button("Skip this step", `skip ${key}`, post(`${key}/skip`), { title: SKIPS[kind] }),
      paused
        ? button("Resume", "resume", post("resume"), { class: "primary" })
        : button("Pause", "pause", post("pause")),
      button("Stop", "stop", stop),
    ),
    screen.kind === "rest"
      ? cleanSeconds(clean, screen.clean_s)
      : h("progress", { value: done, max: total, "aria-label": "Progress" }),
  ];
}

/**
 * @param {Stage["clean"]} clean
 * @param {number} wanted
 */
function cleanSeconds(clean, wanted) {
  const counts = bySignal(clean).map(([signal, seconds]) =>
    h(
      "label",
      { class: "number" },
      `${SIGNALS[signal]}: ${Math.min(seconds, wanted)} of ${wanted} s`,
      h("progress", { value: seconds, max: wanted }),
    ),
  );
  return counts.length
    ? h("div", { class: "counts" }, counts)
    : hint("No sensor is sending, so nothing is counted.");
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Desk} desk
 */
export function startButton(label, name, { stage, participant, recording }) {
  const noSession = !participant && recording?.state === "off";
  const start = () => attempt("POST", "stage", { protocol: name });
  const disabled = noSession || Boolean(stage?.screen);
  return [
    noSession && hint("No session is running. Start one on the Participant page."),
    h("p", { class: "actions" }, button(label, name, start, { class: "primary", disabled })),
  ];
}
