// What stays in view on every page: who is recorded, problems, and blind mode.
import { attempt, confirmed } from "./dialogs.js";
import { $, button, chip, h, show } from "./dom.js";
import { clock, SIGNALS } from "./words.js";

/** @type {Partial<Record<Source, string>>} */
const SOURCES = { simulated: "Simulated participant", replay: "Replay" };

/** @type {Desk | null} */
let shown = null;

/** @param {Desk | null} desk */
export function showHeader(desk) {
  shown = desk;
  $("#finish").hidden = !desk?.participant && desk?.recording?.state !== "on";
  if (!desk) {
    for (const step of document.querySelectorAll("nav .done")) step.classList.remove("done");
    return show($("#session"), chip("bad", "Not connected"));
  }
  const source = SOURCES[desk.source];
  show(
    $("#session"),
    source && chip("warn", source),
    desk.stage?.screen && stageChip(desk.stage),
    chip("plain", `Station ${desk.station}`),
    desk.participant && h("b", {}, desk.participant.id),
    desk.recording && recordingChip(desk.recording),
    desk.feed === false && chip("absent", "Agent feed off"),
  );
  const present = desk.sensors?.filter((sensor) => sensor.state !== "absent") ?? [];
  const done = {
    participant: desk.participant,
    signals: present.length && present.every((sensor) => sensor.state === "good"),
    calibration: desk.calibration?.rest.length,
  };
  for (const [name, is] of Object.entries(done))
    $(`nav [href="#${name}"]`).classList.toggle("done", Boolean(is));
}

/** @param {Stage} stage */
function stageChip({ title, done, total, paused, screen_open: isOpen }) {
  if (paused) return chip("warn", `${title} is paused`);
  return isOpen
    ? chip("plain", `${title}, step ${done + 1} of ${total}`)
    : chip("warn", "Waiting for the participant’s screen");
}

/** @param {NonNullable<Desk["recording"]>} recording */
function recordingChip({ state, seconds }) {
  if (state === "failed") return chip("bad", "Recording failed");
  if (state === "off") return chip("absent", "Not recording");
  return seconds > 0
    ? chip("on-air", `Recording ${clock(seconds)}`)
    : chip("absent", "Waiting for a sensor");
}

/**
 * The devices that have stopped in a session, as sentences.
 * @param {Desk} [desk]
 */
function silences(desk) {
  if (!desk?.participant && desk?.recording?.state !== "on") return [];
  const silent = desk.sensors?.filter(({ state }) => state === "silent") ?? [];
  return [...new Map(silent.map(({ device, advice }) => [device, advice]))].map(
    ([device, advice]) => {
      const lost = silent.filter((sensor) => sensor.device === device);
      const names = lost.map(({ name }) => SIGNALS[name].toLowerCase()).join(", ");
      return `${device} (${names}): ${advice}`;
    },
  );
}

/**
 * @param {string[]} problems
 * @param {Desk} [desk]
 */
export function showAlerts(problems, desk) {
  const ofProtocol = desk?.stage?.alerts ?? [];
  show(
    $("#alerts"),
    [...problems, ...silences(desk)].map((text) => h("p", { class: "callout bad" }, text)),
    ofProtocol.length > 0 &&
      h(
        "div",
        { class: "callout warn stack" },
        ofProtocol.map((text) => h("p", {}, text)),
        h(
          "p",
          { class: "actions" },
          button("Dismiss", "dismiss", () => attempt("POST", "stage/dismiss")),
        ),
      ),
  );
}

/**
 * What the end of a session would cut short, as a sentence.
 * @param {Desk} desk
 */
export const cutShort = ({ stage }) =>
  stage?.screen
    ? `${stage.title} is at step ${stage.done + 1} of ${stage.total}, and will be stopped. `
    : "";

$("#finish").onclick = async () => {
  const desk = shown;
  if (!desk) return;
  const title = `Finish ${desk.participant ? `the session of ${desk.participant.id}` : "this session"}?`;
  const text = "Nothing more is recorded or sent to agents until you start the next session.";
  if (!(await confirmed(title, cutShort(desk) + text, "Finish"))) return;
  const finished = await attempt("DELETE", `session?ends=${desk.session}`);
  if (!finished) return;
  show(
    $("#saved"),
    finished.id
      ? [
          finished.waiting
            ? `The recording ${finished.path} will be complete once the disk has room. `
            : `Recording saved as ${finished.path}. `,
          h("a", { href: `#review/${finished.id}` }, "Review it"),
        ]
      : "Session finished. Nothing was recorded.",
  );
  $("#saved").hidden = false;
  location.hash = "participant";
};

/** @param {boolean} on */
function setBlind(on) {
  $("#blind").checked = on;
  document.body.classList.toggle("blind", on);
}

// Every tab of this browser follows, also one that is hidden.
const followBlind = () => setBlind(localStorage.getItem("blind") === "true");
$("#blind").onchange = () => {
  localStorage.setItem("blind", String($("#blind").checked));
  followBlind();
};
addEventListener("storage", followBlind);
followBlind();
