// Playing a clip, and trying all of a protocol's clips before it begins.
import { h } from "../dom.js";

const STALLED_MS = 10_000;
const DAMAGED = "is missing, damaged or in a format that this browser lacks";
const MUTE = "has sound that this browser cannot play";

/**
 * @param {string} key
 * @param {string} unit
 */
const videoOf = (key, unit) =>
  h("video", { src: `/api/stage/${key}/clips/${unit}`, playsinline: true, preload: "auto" });

/** @param {HTMLVideoElement} video */
function unload(video) {
  video.removeAttribute("src");
  video.load();
}

/**
 * Where the picture lies inside the element, which letterboxes it, in screen fractions.
 * @param {HTMLVideoElement} video
 * @returns {Rect}
 */
function pictureRect(video) {
  const box = video.getBoundingClientRect();
  const scale = Math.min(box.width / video.videoWidth, box.height / video.videoHeight);
  const [width, height] = [scale * video.videoWidth, scale * video.videoHeight];
  const [left, top] = [box.left + (box.width - width) / 2, box.top + (box.height - height) / 2];
  return [left / innerWidth, top / innerHeight, width / innerWidth, height / innerHeight];
}

/**
 * @param {StageScreen<"clip">} screen
 * @param {ScreenHost} stage
 */
export function clip({ key, unit, rect }, { main, signal, shown, done }) {
  const video = videoOf(key, unit);
  if (rect) {
    const [left, top, width, height] = rect.map((share) => `${100 * share}%`);
    Object.assign(video.style, { left, top, width, height, objectFit: "fill" });
  }
  const fail = () => done({ failed: DAMAGED });
  let stalled = setTimeout(fail, STALLED_MS);
  let started = false;
  video.requestVideoFrameCallback(() => {
    started = true;
    shown({ rect: rect ?? pictureRect(video) });
  });
  video.ontimeupdate = () => {
    clearTimeout(stalled);
    if (!video.ended) stalled = setTimeout(fail, STALLED_MS);
  };
  video.onended = () => (started ? done() : fail());
  video.onerror = fail;
  signal.onabort = () => unload(video);
  main.append(video);
  video.play().catch(fail);
}

/**
 * Whether `event` comes before an error or a stall.
 * @param {HTMLVideoElement} video
 * @param {string} event
 * @returns {Promise<boolean>}
 */
const reaches = (video, event) =>
  new Promise((resolve) => {
    video.addEventListener(event, () => resolve(true));
    video.addEventListener("error", () => resolve(false));
    setTimeout(resolve, STALLED_MS, false);
  });

/**
 * Decode a clip's first and last frames, and say what is wrong with it, if anything.
 * @param {HTMLVideoElement & AudioEvidence} video
 * @param {boolean} hasSound
 */
async function faultOf(video, hasSound) {
  if (!(await reaches(video, "canplay")) || !video.videoWidth) return DAMAGED;
  if (Number.isFinite(video.duration)) {
    video.currentTime = Math.max(video.duration - 0.05, 0);
    if (!(await reaches(video, "seeked"))) return DAMAGED;
  }
  // Each browser has its own way to say that it decodes sound.
  const heard =
    video.mozHasAudio ?? video.webkitAudioDecodedByteCount ?? video.audioTracks?.length ?? true;
  return hasSound && !heard ? MUTE : "";
}

/**
 * @param {StageScreen<"check">} screen
 * @param {ScreenHost} stage
 */
export async function check({ key, clips }, { main, signal, done }) {
  const progress = h("progress", { value: 0, max: clips.length, "aria-label": "Progress" });
  main.append(h("p", {}, "Getting ready…"), progress);
  /** @type {Record<string, string>} */
  const faults = {};
  for (const { name, unit, sound } of clips) {
    if (signal.aborted) return;
    const video = videoOf(key, unit);
    const fault = await faultOf(video, sound);
    if (fault) faults[name] = fault;
    unload(video);
    progress.value += 1;
  }
  done({ faults });
}
