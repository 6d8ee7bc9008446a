// The operator's side of the participant's screen: open it, start a protocol, follow it, stop it.
import { attempt, confirmed } from "../dialogs.js";
import { button, chip, h, hint, show } from "../dom.js";
import { bySignal, SIGNALS } from "../words.js";

const openScreen = () => open("/participant", "participant", "popup,width=1100,height=720");

async function stop() {
  const text = "What was recorded so far is kept. An unfinished calibration changes nothing.";
  if (await confirmed("Stop this protocol?", text, "Stop")) await attempt("DELETE", "stage");
}

/**
 * @param {HTMLElement} card
 * @param {Stage} stage
 */
export function showStage(
  card,
  { title, screen, screen_open: isOpen, done, total, clean, outcome, warning },
) {
  const opener = button("Open participant’s screen", "open", openScreen, {
    class: isOpen ? null : "primary",
  });
  const status = isOpen ? chip("good", "Open") : chip("absent", "Not open");
  if (!screen) {
    const advice =
      "Open it, drag it to the participant’s display, and switch it to full screen there.";
    return show(
      card,
      h(
        "div",
        {},
        h("h2", {}, "Participant’s screen ", status),
        hint(outcome || (isOpen ? "It shows the notice until you start a protocol." : advice)),
      ),
      h("p", { class: "actions" }, opener),
      warning && h("p", { class: "callout warn" }, warning),
    );
  }
  const skip = () => attempt("POST", `stage/${screen.key}/done`, {});
  show(
    card,
    h(
      "div",
      {},
      h(
        "h2",
        {},
        `${title} `,
        isOpen ? chip("on-air", "Running") : chip("warn", "Waiting for the screen, in full screen"),
      ),
      hint(
        `Step ${done + 1} of ${total}: ${screen.label}`,
        screen.kind === "rest" && ", counting clean seconds",
      ),
    ),
    h(
      "p",
      { class: "actions" },
      !isOpen && opener,
      button(screen.kind === "rest" ? "End the rest now" : "Skip this step", screen.key, skip),
      button("Stop", "stop", stop),
    ),
    screen.kind === "rest"
      ? cleanSeconds(clean, screen.clean_s)
      : h("progress", { value: done, max: total, "aria-label": "Progress" }),
  );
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
 * @param {Stage} stage
 */
export const startButton = (label, name, stage) =>
  h(
    "p",
    { class: "actions" },
    button(label, name, () => attempt("POST", "stage", { protocol: name }), {
      class: "primary",
      disabled: Boolean(stage.screen),
    }),
  );
