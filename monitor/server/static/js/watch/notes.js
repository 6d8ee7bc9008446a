// A recording's notes in full, and the stretches that an analyst marks as artefacts or phases.
import { get } from "../api.js";
import { attempt, toast } from "../dialogs.js";
import { $, button, chip, h, hint, show } from "../dom.js";
import { clock } from "../words.js";
import { playhead } from "./playhead.js";

const form = $("#mark");
/** @param {string} name */
const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
/** @type {Mark[]} */
let marks = [];

/** @param {number} seconds */
function exactClock(seconds) {
  const tenths = Math.round(10 * seconds);
  return `${clock(tenths / 10)}.${tenths % 10}`;
}

/**
 * Seconds from "83.5", "1:23.5" or "0:01:23,5"; NaN from anything else.
 * @param {string} text
 */
const secondsIn = (text) =>
  /^\s*(\d+:){0,2}\d+([.,]\d+)?\s*$/.test(text)
    ? text.split(":").reduce((sum, part) => 60 * sum + Number(part.replace(",", ".")), 0)
    : Number.NaN;

export function chosenStretch() {
  const [startS, endS] = ["from", "to"].map((name) => secondsIn(field(name).value));
  return playhead.recording && startS < endS ? [startS, endS] : null;
}

/**
 * @param {number} startS
 * @param {number} endS
 */
export function chooseStretch(startS, endS) {
  field("from").value = exactClock(startS);
  field("to").value = exactClock(endS);
}

export function openNotes() {
  marks = [];
  form.reset();
  form.hidden = !playhead.recording;
  show($("#notes"));
}

export async function loadNotes() {
  const { recording } = playhead;
  const found = await get(`notes/${recording}`);
  if (recording !== playhead.recording) return;
  marks = found.marks;
  const rows = [
    ...marks.map((mark) => ({ t: mark.start_s, row: markRow(mark, recording) })),
    ...found.notes.map(({ t, text }) => ({ t, row: row(t, clock(t), text) })),
  ].sort((one, other) => one.t - other.t);
  show(
    $("#notes"),
    rows.map(({ row }) => row),
    !rows.length && hint("There are none."),
    found.more > 0 && hint(`${found.more} later notes are only on the timeline and in the tables.`),
  );
  playhead.onchange();
}

/**
 * @param {number} t
 * @param {string} when
 * @param {Child} what
 * @param {Child} [action]
 */
const row = (t, when, what, action) =>
  h(
    "div",
    { class: "entry" },
    button(when, `seek ${t}`, () => playhead.seek(t), { class: "link number" }),
    action,
    h("p", { class: "prose" }, what),
  );

/**
 * @param {Mark} mark
 * @param {string} recording
 */
function markRow(mark, recording) {
  const when = `${exactClock(mark.start_s)} to ${exactClock(mark.end_s)}`;
  const kind = mark.kind === "artefact" ? chip("bad", "Artefact") : chip("plain", "Phase");
  const remove = () => attempt("DELETE", `marks/${recording}`, mark);
  const named = { class: "link", "aria-label": `Remove the ${mark.kind} ${when}` };
  const key = JSON.stringify([recording, mark]);
  return row(mark.start_s, when, [kind, " ", mark.name], button("Remove", key, remove, named));
}

/**
 * A frame whose events include the marks in its view.
 * @param {Frame} frame
 */
export function withMarks(frame) {
  const inView = marks.filter((mark) => mark.end_s > frame.from_s && mark.start_s < frame.to_s);
  const events = inView.map(({ kind, name, start_s, end_s }) => ({
    kind: kind === "phase" ? "named-phase" : kind,
    label: name || "Artefact",
    t: start_s,
    until_s: Math.min(end_s, frame.to_s),
  }));
  return { ...frame, events: [...frame.events, ...events] };
}

/** @param {Mark["kind"]} kind */
async function add(kind) {
  const [stretch, name] = [chosenStretch(), field("name").value.trim()];
  if (!stretch) return toast("Give a start and a later end, such as 1:05 and 1:20.5.", 6);
  if (kind === "phase" && !name) return toast("A phase needs a name.", 6);
  const mark = { kind, name, start_s: stretch[0], end_s: stretch[1] };
  if (await attempt("POST", `marks/${playhead.recording}`, mark)) form.reset();
}

// Enter chooses neither: a named artefact must not become a phase by accident.
form.onsubmit = (event) => event.preventDefault();
$("#mark-artefact").onclick = () => add("artefact");
$("#mark-phase").onclick = () => add("phase");
