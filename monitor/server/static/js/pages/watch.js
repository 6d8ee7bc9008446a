// The live view and review. The server gives a frame for any moment, and only one is ever held.
import { explain, get, repeat } from "../api.js";
import { toast } from "../dialogs.js";
import { $ } from "../dom.js";
import { showEmotion } from "../watch/emotion.js";
import { showFace } from "../watch/face.js";
import { showGaze } from "../watch/gaze.js";
import "../watch/keys.js";
import { playhead } from "../watch/playhead.js";
import { showStress } from "../watch/stress.js";
import { hasCameraAlone, showTimeline } from "../watch/timeline.js";
import { showToolbar } from "../watch/toolbar.js";

let entered = false;
/** @type {Frame | null} */
let frame = null;
let askedAt = 0;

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
  entered = true;
  frame = null;
  $("#page-watch").style.visibility = "hidden"; // what it holds is another recording's
  wake();
}

export const leave = () => (entered = false);

async function draw() {
  if (!entered) return;
  const { recording } = playhead;
  try {
    const next = await get(`frame?${playhead.query()}`);
    if (recording !== playhead.recording) return;
    if (next.problem && next.problem !== frame?.problem) toast(next.problem, 20);
    if (!frame && next.simulated && recording) $("#title").append(" (simulated)");
    frame = next;
    playhead.follow(frame);
  } catch (error) {
    if (recording) {
      toast(explain(error), 10);
      return location.replace("#recordings");
    }
    if (!frame) return;
    // Time goes on without the monitor, so what it last said must turn stale.
    frame.t += (performance.now() - askedAt) / 1000;
  }
  askedAt = performance.now();
  $("#page-watch").classList.toggle("camera-alone", hasCameraAlone(frame));
  for (const showPart of [showEmotion, showStress, showGaze, showFace, showTimeline, showToolbar])
    showPart(frame);
  $("#page-watch").style.visibility = "";
}

const wake = repeat(draw, () => (playhead.moving || frame?.loading ? 100 : 500));
playhead.onchange = wake;
