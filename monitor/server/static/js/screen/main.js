// The participant's screen: it shows what the server's stage says, and reports back.
import { call, get, repeat } from "../api.js";
import { $, h } from "../dom.js";
import { SCREENS } from "./screens.js";

const main = $("main");
let showing = null; // the key of what is on the screen
let ending = new AbortController();
let asked = 0;

function replace(key, ...children) {
  ending.abort();
  ending = new AbortController();
  showing = key;
  main.style.background = "";
  main.replaceChildren(...children);
}

/** Only the answer to the newest request counts, so an old one cannot bring a screen back. */
async function ask(method, path, body) {
  const mine = ++asked;
  const stage = await call(method, path, body);
  if (mine === asked) await present(stage.screen);
}

async function present(screen) {
  const key = !document.fullscreenElement ? "windowed" : (screen?.key ?? "idle");
  if (key === showing) return;
  if (key === "windowed" || key === "idle") return wait(key);
  replace(key);
  const { signal } = ending;
  // If a report is lost, the next question shows this screen afresh.
  const again = () => signal.aborted || (showing = null);
  SCREENS[screen.kind](screen, {
    main,
    signal,
    shown: (fields = {}) => call("POST", `stage/${key}/shown`, fields).catch(again),
    done: (fields = {}) => signal.aborted || ask("POST", `stage/${key}/done`, fields).catch(again),
  });
  $("input, button", main)?.focus();
}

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
  () => ask("GET", `stage?watching=${Boolean(document.fullscreenElement)}`).catch(() => {}),
  () => 400,
);
document.addEventListener("fullscreenchange", wake);
