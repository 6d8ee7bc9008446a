// Which page shows, and the regular question to the server about the session.
//
// A page never handles a failed request itself. What it has loaded is loaded again until that
// works, and while the monitor does not answer, whatever has the class "current" is withdrawn.
import { connection, explain, get, NO_ANSWER, NoAnswer, Refusal, repeat } from "./api.js";
import { $, chip, h, show } from "./dom.js";
import { showAlerts, showHeader } from "./header.js";
import * as calibration from "./pages/calibration.js";
import * as participant from "./pages/participant.js";
import * as recordings from "./pages/recordings.js";
import * as signals from "./pages/signals.js";
import * as stations from "./pages/stations.js";
import * as tasks from "./pages/tasks.js";
import * as watch from "./pages/watch.js";

/** @type {Record<string, Page>} */
const PAGES = {
  participant,
  signals,
  calibration,
  tasks,
  live: watch,
  review: watch,
  recordings,
  stations,
};
const LOAD_EVERY_MS = 5000;
/** @type {Desk | null} */
let desk = null;
/** @type {Page | undefined} */
let page;
let loadedAt = -Infinity;
/** @type {string[]} */
let loadProblems = [];

/** @param {Desk} desk */
function route(desk) {
  const [name, ...rest] = location.hash.slice(1).split("/");
  if (!Object.hasOwn(PAGES, name) || (desk.playback && $(`.needs-live [href="#${name}"]`))) {
    const underWay = desk.playback || desk.participant || desk.source === "simulated";
    return location.replace(underWay ? "#live" : "#participant");
  }
  page?.leave?.();
  page = PAGES[name];
  const section = page === watch ? "page-watch" : `page-${name}`;
  for (const each of document.querySelectorAll("main > section"))
    each.toggleAttribute("hidden", each.id !== section);
  const link = $(`nav [href="#${name === "review" ? "recordings" : name}"]`);
  $("nav [aria-current]")?.removeAttribute("aria-current");
  link.setAttribute("aria-current", "page");
  $("#title").textContent = link.textContent;
  $("#title").focus();
  document.title = `${link.textContent} · Affect Monitor`;
  for (const part of document.querySelectorAll(".current")) show(part); // from an earlier visit
  page.enter?.(decodeURIComponent(rest.join("/")), desk);
  loadProblems = [];
  reload();
}

/** @param {string} why */
function showStale(why) {
  document.body.classList.add("disconnected");
  showHeader(null);
  showAlerts([`${why} Nothing on this page is up to date.`]);
  const unknown = () => h("p", { class: "hint" }, chip("stale", "Stale"), " Not known at present.");
  for (const part of document.querySelectorAll(".current")) show(part, unknown());
}

/** Load what the page needs besides the desk. If that is refused, the desk still holds. */
async function load() {
  if (performance.now() - loadedAt < LOAD_EVERY_MS) return;
  loadedAt = performance.now();
  try {
    await page?.load?.();
    loadProblems = [];
  } catch (error) {
    loadedAt = -Infinity;
    if (!(error instanceof Refusal)) throw error;
    loadProblems = [error.message];
  }
}

async function refresh() {
  try {
    desk = await get("desk");
    const now = desk;
    document.body.classList.remove("disconnected");
    document.body.classList.toggle("replaying", Boolean(now.playback));
    showHeader(now);
    showAlerts([...now.problems, ...loadProblems], now);
    if (!page) return route(now);
    await load();
    if (desk === now) await page?.update?.(now);
  } catch (error) {
    if (error instanceof Refusal) showStale(explain(error));
    else if (!(error instanceof NoAnswer)) throw error;
  }
  // Also after an answer that was overtaken by the monitor's end.
  if (connection.lost) showStale(NO_ANSWER);
}

const wake = repeat(refresh, () => 1000);

function reload() {
  loadedAt = -Infinity;
  wake();
}

addEventListener("changed", reload);
addEventListener("hashchange", () => {
  if (desk) route(desk);
  if (connection.lost) showStale(NO_ANSWER);
});
addEventListener("connection", () => (connection.lost ? showStale(NO_ANSWER) : reload()));
// Another monitor has other people, files and settings, so the page is entered anew.
addEventListener("replaced", () => {
  page?.leave?.();
  [page, desk] = [undefined, null];
  wake();
});
