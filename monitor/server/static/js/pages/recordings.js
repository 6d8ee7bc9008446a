// Recordings to review, report on or delete, and participants, who may withdraw.
import { get } from "../api.js";
import { attempt, confirmed, toast } from "../dialogs.js";
import { $, button, chip, h, hint, show, table } from "../dom.js";
import { date, SCOPES } from "../words.js";

/** @type {Partial<Record<Source, string>>} */
const SOURCES = { simulated: "Simulated", replay: "Replay" };
let working = false;

export const update = () => working && showRecordings();

async function showRecordings() {
  const recordings = await get("recordings");
  working = recordings.some(({ results }) => results.state === "working");
  show(
    $("#recordings"),
    table(
      ["Participant", "Recording", "Last written", "Size", "Report and tables", ""],
      recordings.map(row),
      "Nothing has been recorded in this data folder yet.",
    ),
  );
}

/** @param {Recording} recording */
function row(recording) {
  const { id, source } = recording;
  const made = source && SOURCES[source];
  const deletion = { class: "needs-live", "aria-label": `Delete ${id}` };
  return [
    recording.participant ?? "Unnamed",
    [recording.name, " ", made && chip("warn", made)],
    date(recording.modified),
    `${(recording.bytes / 1e6).toFixed(1)} MB`,
    recording.open ? chip("on-air", "Still recording") : results(recording),
    h(
      "span",
      { class: "actions" },
      !recording.open && button("Delete…", id, () => discard(recording), deletion),
      link("Review", `#review/${id}`, { "aria-label": `Review ${id}` }),
    ),
  ];
}

/**
 * @param {string} label
 * @param {string} href
 * @param {Attributes} attributes
 */
const link = (label, href, attributes) => h("a", { class: "button", href, ...attributes }, label);

/** @param {Recording} recording */
function results({ id, results: { state, problem } }) {
  const path = `results/${id.split("/").map(encodeURIComponent).join("/")}`;
  if (state === "working") return chip("plain", "Being made…");
  if (state !== "ready") {
    const make = () => attempt("POST", path);
    const named = { "aria-label": `Make the report and tables of ${id}` };
    return [button("Make", id, make, named), problem && hint(problem)];
  }
  return [
    h(
      "span",
      { class: "chips estimate" },
      link("Report", `/api/${path}/report.html`, { target: "_blank" }),
      link("Tables", `/api/${path}/tables.zip`, { download: true }),
    ),
    h("span", { class: "hint when-blind" }, "Hidden in blind mode"),
  ];
}

export async function load() {
  await showRecordings();
  if (document.body.matches(".replaying")) return;
  const people = await get("participants");
  show(
    $("#participants"),
    table(
      ["Pseudonym", "Consent", "Calibrated", "Traits", ""],
      people.map(({ id, consent, asked, problem, calibrated, traits }) => [
        id,
        problem
          ? chip("bad", "The profile is damaged", problem)
          : asked
            ? answers(consent)
            : chip("warn", "Never asked"),
        calibrated.join(", ") || "No",
        traits ? "Yes" : "No",
        button("Forget…", id, () => forget(id), { "aria-label": `Forget ${id}` }),
      ]),
      "Nobody has been added yet.",
    ),
  );
}

/** @param {Profile["consent"]} consent */
const answers = (consent) =>
  h(
    "span",
    { class: "chips" },
    Object.entries(SCOPES).map(([scope, [title]]) =>
      consent[scope] ? chip("good", title) : chip("absent", `No ${title.toLowerCase()}`),
    ),
  );

/** @param {string} id */
async function forget(id) {
  const text =
    "Their profile, recordings, video and exports in the data folder are deleted. This cannot be undone.";
  if (!(await confirmed(`Forget ${id}?`, text, "Delete everything"))) return;
  const report = await attempt("DELETE", `participants/${id}`);
  if (report) toast(report.join("\n"), 20);
}

/** @param {Recording} recording */
async function discard({ id, name, participant }) {
  const rest = participant
    ? ` ${participant}’s profile stays, with any baselines and ratings from it, and so do exports that were made in a terminal.`
    : "";
  const text = `Its video, marks, report and tables go with it.${rest} This cannot be undone.`;
  if (await confirmed(`Delete the recording ${name}?`, text, "Delete"))
    await attempt("DELETE", `recordings/${id}`);
}
