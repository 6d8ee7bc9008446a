// Each kind of screen. It calls `shown` once it is visible, and `done` when it is over.
import { h } from "../dom.js";
import { questions } from "./questions.js";
import { stroop } from "./stroop.js";

const cross = () => h("p", { class: "cross" }, "+");
/** @param {string} text */
const prose = (text) => h("p", { class: "prose" }, text);
/** @type {Record<string, ((signal: AbortSignal) => Node) | undefined>} */
const ACTIVITIES = { stroop, breathing: () => h("div", { class: "breath" }) };

/**
 * @param {StageScreen} screen
 * @param {ScreenHost} stage
 * @param {...(Node | string)} children
 */
function timed({ duration_s }, { main, shown, done }, ...children) {
  main.append(...children);
  requestAnimationFrame(() => {
    shown();
    if (duration_s) setTimeout(done, 1000 * duration_s);
  });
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
function clip({ key, rect }, { main, signal, shown, done }) {
  const video = h("video", { src: `/api/stage/${key}/clip`, playsinline: true });
  if (rect) {
    const [left, top, width, height] = rect.map((share) => `${100 * share}%`);
    Object.assign(video.style, { left, top, width, height, objectFit: "fill" });
  }
  /** @type {Promise<unknown> | undefined} */
  let started;
  video.requestVideoFrameCallback(() => (started = shown({ rect: rect ?? pictureRect(video) })));
  video.onended = async () => {
    await started;
    done({ failed: !started });
  };
  video.onerror = () => done({ failed: true });
  signal.onabort = () => {
    video.removeAttribute("src");
    video.load();
  };
  main.append(video);
  video.play().catch(video.onerror);
}

/** @type {{ [Kind in ScreenKind]: (screen: StageScreen<Kind>, stage: ScreenHost) => void }} */
const SCREENS = {
  instruction: (screen, stage) =>
    timed(
      screen,
      stage,
      screen.title ? h("h1", {}, screen.title) : "",
      prose(screen.text),
      h("button", { onclick: () => stage.done() }, "Continue"),
    ),
  cross: (screen, stage) => timed(screen, stage, cross()),
  rest: (screen, stage) => timed(screen, stage, cross()), // the server ends it
  grey(screen, stage) {
    const level = Math.round(255 * screen.brightness);
    stage.main.style.background = `rgb(${level} ${level} ${level})`;
    timed(screen, stage, h("div", { class: "dot" }));
  },
  task: (screen, stage) =>
    timed(
      screen,
      stage,
      prose(screen.text),
      ACTIVITIES[screen.activity ?? ""]?.(stage.signal) ?? "",
    ),
  questions: (screen, stage) => timed(screen, stage, questions(screen, stage.done)),
  clip,
};

/**
 * @template {ScreenKind} Kind
 * @param {StageScreen<Kind>} screen
 * @param {ScreenHost} stage
 */
export const draw = (screen, stage) => SCREENS[screen.kind](screen, stage);
