// The live view and review. The server gives a frame for any moment, and only one is ever held.
import { connection, get, Refusal, repeat } from "../api.js";
import { toast } from "../dialogs.js";
import { $ } from "../dom.js";
import { showEmotion } from "../watch/emotion.js";
import { showFace } from "../watch/face.js";
import { showGaze } from "../watch/gaze.js";
import "../watch/keys.js";
import { loadNotes, openNotes, withMarks } from "../watch/notes.js";
import { playhead } from "../watch/playhead.js";
import { showStress } from "../watch/stress.js";
import { hasCameraAlone, showTimeline } from "../watch/timeline.js";
import { showToolbar } from "../watch/toolbar.js";

const NOT_LET_IN = 401; // which says nothing of the recording
/** @type {object | null} */
let visit = null; // a new one whenever the view is entered, so that no earlier answer is drawn
/** @type {Frame | null} */
let frame = null;
let framedAt = 0;
/** @type {string | undefined} */
let session;

/**
 * @param {string} recording
 * @param {Desk} desk
 */
export function enter(recording, desk) {
  playhead.open(recording, desk.playback);
  if (recording)
    $("#title").textContent =
      `Review: ${recording.replace("_unnamed/", "unnamed/").replace("/", ", ")}`;
  else if (desk.playback) $("#title").textContent = `Replay: ${desk.playback.name}`;
  $("#page-watch").classList.toggle("review", Boolean(recording));
  $("#page-watch").classList.toggle("with-notes", !playhead.live);
  openNotes();
  followSession(desk);
  visit = {};
  frame = null;
  $("#page-watch").style.visibility = "hidden"; // what it holds is another recording's
  wake();
}

export const leave = () => (visit = null);
export const load = () => (playhead.live ? null : loadNotes());

/** @param {Desk} desk */
export function update(desk) {
  if (playhead.live && desk.session !== session) enter("", desk);
}

/**
 * What was typed about one person must not be sent about the next.
 * @param {Desk} desk
 */
function followSession(desk) {
  if (desk.session !== session) $("#note input").value = "";
  playhead.session = session = desk.session;
}

async function ask() {
  if (!visit) return;
  const [mine, { recording }] = [visit, playhead];
  try {
    const next = await get(`frame?${playhead.query()}${frame ? "" : "&afresh=true"}`);
    if (mine !== visit) return;
    if (next.problem && next.problem !== frame?.problem) toast(next.problem, 20);
    if (!frame && recording) {
      if (next.simulated) $("#title").append(" (simulated)");
      dispatchEvent(new Event("changed")); // it may have more notes now
    }
    [frame, framedAt] = [next, performance.now()];
    playhead.follow(frame);
    draw(frame);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (mine !== visit || !recording || error.cause === NOT_LET_IN) return;
    toast(error.message, 10);
    location.replace("#recordings");
  }
}

/** @param {Frame} frame */
function draw(frame) {
  $("#page-watch").classList.toggle("camera-alone", hasCameraAlone(frame));
  for (const showPart of [showEmotion, showStress, showGaze, showFace, showTimeline, showToolbar])
    showPart(withMarks(frame));
  $("#page-watch").style.visibility = "";
}

/** Time goes on without the monitor, so what it last said of the present must turn stale. */
async function age() {
  if (!visit || !frame || !document.body.matches(".disconnected")) return;
  const t = frame.t + (performance.now() - framedAt) / 1000;
  if (!playhead.recording) draw({ ...frame, t, lost: true });
  else if (playhead.moving) await playhead.change({ t: frame.t, playing: false });
}

const wake = repeat(ask, () =>
  !connection.lost && (playhead.moving || frame?.loading) ? 100 : 500,
);
repeat(age, () => 500);
playhead.onchange = wake;
