// Which page shows, and the regular question to the server about the session.
import { explain, get, repeat } from "./api.js";
import { $ } from "./dom.js";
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
/** @type {Desk} */
let desk;
/** @type {Page | undefined} */
let page;

function route() {
  const [name, ...rest] = location.hash.slice(1).split("/");
  if (!Object.hasOwn(PAGES, name)) {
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
  page.enter?.(decodeURIComponent(rest.join("/")), desk);
  page.update?.(desk);
}

async function refresh() {
  try {
    desk = await get("desk");
  } catch (error) {
    showHeader(null);
    return showAlerts([explain(error)]);
  }
  document.body.classList.toggle("replaying", Boolean(desk.playback));
  showHeader(desk);
  showAlerts(desk.problems, desk.stage?.alerts);
  if (page) await page.update?.(desk);
  else route();
}

addEventListener("hashchange", () => desk && route());
addEventListener(
  "changed",
  repeat(refresh, () => 1000),
);
