// The participant's screen: it shows what the monitor's stage says, and reports back.
import { call, connection, get, Refusal, repeat } from "../api.js";
import { $, h } from "../dom.js";
import { ignoreRepeats, justWentOn } from "./repeats.js";
import { draw } from "./screens.js";

const MIN_FONT_PX = 14;
const main = $("main");
const newName = () => crypto.getRandomValues(new Uint32Array(2)).join("");
let page = newName(); // by which the monitor tells this page from another
/** @type {string | null} */
let showing = null; // the key of what is on the screen
/** @type {(() => Promise<Stage>) | null} */
let unsent = null; // a report that must still reach the monitor
let ending = new AbortController();
let asked = 0;

/**
 * @param {string} key
 * @param {...Node} children
 */
function replace(key, ...children) {
  ending.abort();
  ending = new AbortController();
  showing = key;
  main.style.background = "";
  main.replaceChildren(...children);
}

/** Make long text smaller until all of it is in view. Past the smallest size, it scrolls. */
function fit() {
  main.style.fontSize = "";
  let size = Number.parseFloat(getComputedStyle(main).fontSize);
  while (main.scrollHeight > main.clientHeight && --size >= MIN_FONT_PX)
    main.style.fontSize = `${size}px`;
}

/** Only the answer to the newest request counts, so an old one cannot bring a screen back. */
async function ask() {
  const [mine, report] = [++asked, unsent];
  try {
    const stage = await (report?.() ?? get(`stage?${isShowing() ? `page=${page}` : ""}`));
    if (unsent === report) unsent = null;
    $("#lost").hidden = true;
    if (mine === asked) await present(stage);
  } catch (error) {
    if (error instanceof Refusal && report) unsent = showing = null;
    else $("#lost").hidden = false;
  }
}

const isShowing = () => Boolean(document.fullscreenElement) && !document.hidden;

/** @param {Stage} stage */
async function present({ screen, paused, elsewhere }) {
  if (!isShowing()) return wait("windowed");
  if (elsewhere) return wait("elsewhere");
  if (!screen) return wait("idle");
  if (paused) return wait("paused");
  if (screen.key === showing) return;
  replace(screen.key);
  draw(screen, host(screen));
  fit();
  $("input, button", main)?.focus({ preventScroll: true });
}

/**
 * @param {StageScreen} screen
 * @returns {ScreenHost}
 */
function host({ key, kind }) {
  const { signal } = ending;
  // A late report would misplace a stimulus, so the monitor has it shown afresh instead.
  const again = () => {
    if (!signal.aborted) showing = null;
  };
  /** @type {Promise<unknown> | undefined} */
  let seen;
  return {
    main,
    signal,
    shown(fields = {}) {
      if (signal.aborted) return;
      const mustBeMarked = kind !== "questions" && kind !== "instruction";
      seen = call("POST", `stage/${key}/shown`, { page, ...fields }).catch(
        () => mustBeMarked && again(),
      );
    },
    async done(fields = {}) {
      if (kind === "questions" || kind === "instruction") justWentOn();
      await seen;
      if (signal.aborted) return;
      const report = () => call("POST", `stage/${key}/done`, { page, ...fields });
      unsent = report;
      await ask();
      if (unsent === report && ["clip", "grey", "check"].includes(kind)) {
        unsent = null;
        again();
      }
    },
  };
}

/** @param {"windowed" | "elsewhere" | "idle" | "paused"} why */
async function wait(why) {
  if (why === showing) return;
  const notice = why === "windowed" || why === "idle" ? await get("notice") : "";
  const text = {
    windowed: "",
    elsewhere: "Another window is showing the participant’s screen.",
    idle: "Please wait for the experimenter.",
    paused: "We are taking a short break. Please wait for the experimenter.",
  }[why];
  const fullScreen = () => document.documentElement.requestFullscreen();
  const relieve = () => call("POST", `screens/${page}`, {}).then(wake, () => {});
  replace(
    why,
    h("p", { class: "prose notice" }, notice),
    why === "windowed"
      ? h("button", { onclick: fullScreen }, "Switch to full screen")
      : h("p", {}, text),
  );
  if (why === "elsewhere") main.append(h("button", { onclick: relieve }, "Show it here instead"));
  fit();
  if (why === "windowed") $("input, button", main)?.focus({ preventScroll: true });
}

/** Give up the charge at once. Under a new name, nothing that is still on its way can undo that. */
function leave() {
  const request = { method: "POST", keepalive: true };
  if (showing !== "windowed") fetch(`/api/screens/${page}/leave`, request).catch(() => {});
  page = newName();
  replace("");
}

const wake = repeat(ask, () => 300);
for (const change of ["fullscreenchange", "visibilitychange"])
  document.addEventListener(change, () => {
    if (!isShowing()) leave();
    wake();
  });
addEventListener("connection", () => ($("#lost").hidden = !connection.lost));
addEventListener("replaced", () => showing === "idle" && replace("")); // its notice may differ
addEventListener("pagehide", leave);
addEventListener("resize", fit);
document.fonts.addEventListener("loadingdone", fit);
ignoreRepeats();
