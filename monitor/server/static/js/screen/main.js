// The participant's screen: it shows what the server's stage says, and reports back.
import { call, get, repeat } from "../api.js";
import { $, h } from "../dom.js";
import { draw } from "./screens.js";

const main = $("main");
/** @type {string | null} */
let showing = null; // the key of what is on the screen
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

/**
 * Only the answer to the newest request counts, so an old one cannot bring a screen back.
 * @param {Promise<Stage>} request
 */
async function ask(request) {
  const mine = ++asked;
  const stage = await request;
  if (mine === asked) await present(stage.screen);
}

/** @param {StageScreen | null} screen */
async function present(screen) {
  const key = !document.fullscreenElement ? "windowed" : (screen?.key ?? "idle");
  if (key === showing) return;
  if (key === "windowed" || !screen) return wait(key);
  replace(key);
  const { signal } = ending;
  // If a report is lost, the next question shows this screen afresh.
  const again = () => {
    if (!signal.aborted) showing = null;
  };
  draw(screen, {
    main,
    signal,
    shown: (fields = {}) => call("POST", `stage/${key}/shown`, fields).catch(again),
    done: (fields = {}) =>
      signal.aborted || ask(call("POST", `stage/${key}/done`, fields)).catch(again),
  });
  $("input, button", main)?.focus();
}

/** @param {string} key */
async function wait(key) {
  const notice = h("p", { class: "prose notice" });
  const enter = h(
    "button",
    { onclick: () => document.documentElement.requestFullscreen() },
    "Switch to full screen",
  );
  replace(
    key,
    notice,
    key === "windowed" ? enter : h("p", {}, "Please wait for the experimenter."),
  );
  enter.focus();
  notice.textContent = await get("notice");
}

const wake = repeat(
  () => ask(get(`stage?watching=${Boolean(document.fullscreenElement)}`)).catch(() => {}),
  () => 400,
);
document.addEventListener("fullscreenchange", wake);
