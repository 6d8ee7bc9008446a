// The rest and the grey steps: start or redo them, and see what they gave.
import { $, chip, facts, h, hint, show, svg } from "../dom.js";
import { showStage, startButton } from "./stage.js";

const PARTS = { wrist: "Wristband", eye: "Pupil", face: "Face" };
/**
 * @param {string} title
 * @param {unknown} done
 */
const heading = (title, done) =>
  h(
    "div",
    { class: "heading" },
    h("h2", {}, title),
    done ? chip("good", "Done") : chip("absent", "Not done"),
  );

/** @param {Stage["taken"][string]} taken */
function when(taken) {
  if (!taken?.unix) return "Its date is not known.";
  const date = new Date(1000 * taken.unix);
  const words = date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return `${words}, over ${Math.round(taken.seconds)} s`;
}

/** @param {Desk} desk */
export function update(desk) {
  const { stage, calibration, participant } = desk;
  if (!stage || !calibration) return;
  const { rest, light, kept } = calibration;
  const unkept =
    !kept &&
    hint(
      participant
        ? "It is not stored, so it lasts for this session only."
        : "Nobody is named, so it lasts for this session only.",
    );
  showStage($("#page-calibration .stage"), stage);
  show(
    $("#rest-card"),
    heading("Rest", rest.length),
    hint(
      "The participant sits still until each sensor has given enough clean signal. Estimates are then relative to this person’s own calm state.",
    ),
    facts(
      Object.entries(PARTS).map(([part, title]) => [
        title,
        rest.includes(part)
          ? [chip("good", "Has a baseline"), " ", when(stage.taken[`${part} rest`])]
          : chip("absent", "No baseline"),
      ]),
    ),
    unkept,
    startButton(rest.length ? "Redo the rest" : "Start the rest", "rest", desk),
  );
  show(
    $("#light-card"),
    heading("Light response", light),
    light
      ? [
          fit(light),
          hint(
            `Light explains ${Math.round(100 * light.explained)}% of the pupil’s changes during the steps. The fit’s error is ${(100 * light.error).toFixed(1)}% of its size. `,
            when(stage.taken["eye light"]),
          ),
        ]
      : hint(
          "Shades of grey fill the screen for about a minute. Until then a pupil that answers the screen cannot be told from one that answers emotion, and reads “uncorrected”.",
        ),
    startButton(light ? "Redo the grey steps" : "Start the grey steps", "light", desk),
  );
}

/**
 * Settled pupil size at each grey step, and the fitted curve.
 * @param {LightFit} light
 */
function fit({ steps, curve, unit }) {
  const sizes = [...steps, ...curve].map(([, size]) => size);
  const [low, high] = [Math.min(...sizes), Math.max(...sizes)];
  /** @param {number} grey */
  const x = (grey) => 64 + 420 * grey;
  /** @param {number} size */
  const y = (size) => 160 - (146 * (size - low)) / (high - low);
  /**
   * @param {string} text
   * @param {Attributes} attributes
   */
  const label = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, text);
  return svg(
    "svg",
    {
      class: "fit",
      viewBox: "0 0 510 210",
      role: "img",
      "aria-label": "Pupil size against screen brightness",
    },
    svg("path", { class: "axis", d: "M54 4V172H494" }),
    [low, (low + high) / 2, high].map((size) =>
      label(size.toPrecision(3), { x: 48, y: y(size) + 4, "text-anchor": "end" }),
    ),
    [0, 0.25, 0.5, 0.75, 1].map((grey) => label(`${100 * grey}%`, { x: x(grey), y: 187 })),
    label("Screen brightness", { x: x(0.5), y: 205 }),
    label(`Pupil, ${unit}`, { transform: "translate(11 88) rotate(-90)" }),
    svg("polyline", { points: curve.map(([grey, size]) => `${x(grey)},${y(size)}`).join(" ") }),
    steps.map(([grey, size]) => svg("circle", { cx: x(grey), cy: y(size), r: 4 })),
  );
}
