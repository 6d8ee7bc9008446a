// The participant's face as 68 points, and the probability of each expression.
import { $, chip, h, show, svg } from "../dom.js";
import { bar, standing, standingChips } from "./standing.js";

/** @type {ExpressionName[]} */
const EXPRESSIONS = ["neutral", "happy", "surprise", "sad", "angry", "fear", "disgust"];
// First point, last point and whether the line closes, in dlib's order: jaw, brows, nose, eyes, lips.
/** @type {[number, number, "Z"?][]} */
const LINES = [
  [0, 16],
  [17, 21],
  [22, 26],
  [27, 30],
  [31, 35],
  [36, 41, "Z"],
  [42, 47, "Z"],
  [48, 59, "Z"],
  [60, 67, "Z"],
];

/** @param {Point[]} points */
function mesh(points) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]);
    return [Math.min(...values) - 0.01, Math.max(...values) + 0.01];
  });
  const d = LINES.map(
    ([first, last, closed = ""]) => `M${points.slice(first, last + 1).join("L")}${closed}`,
  ).join("");
  return svg(
    "svg",
    {
      viewBox: [left, top, right - left, bottom - top].join(" "),
      role: "img",
      "aria-label": "Face mesh",
    },
    svg("path", { d }),
  );
}

/** @param {Frame} frame */
export function showFace(frame) {
  const { expression } = frame.latest;
  $("#face").hidden = !expression;
  if (!expression) return;
  const how = standing(expression, frame);
  const bars = EXPRESSIONS.map((name) => {
    const p = expression[`p_${name}`] ?? 0;
    return bar(name, 0, p, how.known ? `${Math.round(100 * p)}%` : "–");
  });
  show(
    $("#face"),
    h("h2", {}, "Expression"),
    h(
      "div",
      { class: `estimate ${how.classes}` },
      h("p", { class: "verdict" }, expression.label),
      h(
        "p",
        { class: "chips" },
        standingChips(how),
        expression.speaking && chip("plain", "Speaking"),
      ),
    ),
    h(
      "div",
      { class: "expression fill" },
      h("div", {}, frame.face.length > 0 && mesh(frame.face)),
      h("div", { class: `bars estimate ${how.classes}` }, bars),
    ),
  );
}
