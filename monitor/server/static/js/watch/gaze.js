// The last seconds of gaze on the participant's screen, over the regions of the face shown.
import { $, facts, h, show, svg } from "../dom.js";
import { sentence } from "../words.js";

const WIDTH = 320;

/** @param {Frame} frame */
export function showGaze({
  t,
  lost,
  latest: { signals },
  gaze: { path, regions, rect, aspect, emotion },
}) {
  const height = WIDTH / aspect;
  /** @param {Point} point */
  const place = ([x, y]) => [+(x * WIDTH).toFixed(1), +(y * height).toFixed(1)];
  /** @type {Partial<Signals>} */
  const now = signals && !lost && t - signals.t <= signals.valid_for_s ? signals : {};
  const [cx, cy] = path.length ? place(path[path.length - 1]) : [];
  const picture = rect && {
    x: rect[0] * WIDTH,
    y: rect[1] * height,
    width: rect[2] * WIDTH,
    height: rect[3] * height,
  };
  // With a face on the screen, the view closes in on it.
  const view = picture
    ? [picture.x - 2, picture.y - 2, picture.width + 4, picture.height + 4]
    : [0, 0, WIDTH, height];
  show(
    $("#gaze"),
    h("h2", {}, "Gaze"),
    h(
      "div",
      { class: "fill" },
      svg(
        "svg",
        { viewBox: view.join(" "), role: "img", "aria-label": "Gaze on the screen" },
        svg("rect", { class: "display", width: WIDTH, height, rx: 8 }),
        picture && svg("rect", { class: "picture", ...picture }),
        Object.entries(regions).map(([name, hull]) =>
          svg(
            "polygon",
            { class: name === now.gaze_region && "looked-at", points: hull.map(place).join(" ") },
            svg("title", {}, name),
          ),
        ),
        path.length > 0 && [
          svg("polyline", { points: path.map(place).join(" ") }),
          svg("circle", { cx, cy, r: view[3] / 28 }),
        ],
      ),
    ),
    facts([
      ["Shown", emotion ? `${sentence(emotion)} face` : "–"],
      [
        "Mostly on",
        now.gaze_region ? sentence(now.gaze_region) : path.length ? "The screen" : "Unknown",
      ],
      ["Blinks", now.blinks_per_min == null ? "–" : `${now.blinks_per_min.toFixed(0)} a minute`],
    ]),
  );
}
