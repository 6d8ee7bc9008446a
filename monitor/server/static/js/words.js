// How the monitor's terms read on the page.

/** @type {Record<Signal, string>} */
export const SIGNALS = {
  eda: "Skin conductance",
  pulse: "Pulse",
  temperature: "Skin temperature",
  motion: "Movement",
  gaze: "Gaze",
  pupil: "Pupil",
  face: "Face",
};

export const SCOPES = {
  recording: ["Recording", "Signals, estimates and ratings are saved on this computer."],
  face: [
    "Face features",
    "A camera measures expressions, 68 points of the face, and the pulse in its colour.",
  ],
  video: ["Video", "The camera’s pictures are saved too. Needs both of the above."],
  feed: ["Agent feed", "Estimates go to other programs, such as a virtual agent."],
};

/** @type {Record<string, string>} */
const REASONS = {
  no_stimulus: "No stimulus is being shown",
  no_face: "No face in view",
  face_moving: "Keep still and silent for the camera",
  bad_light: "The face is too dark or too bright",
  pulse_unclear: "The camera sees no clear pulse",
  off_wrist: "The band is off the wrist",
  moving: "Too much movement",
  no_model: "No model fits these sensors",
};

/**
 * Each signal with its value.
 * @template Value
 * @param {Partial<Record<Signal, Value>>} values
 */
export const bySignal = (values) => /** @type {[Signal, Value][]} */ (Object.entries(values));

/** @param {string} term */
export const sentence = (term) => term.charAt(0).toUpperCase() + term.slice(1).replaceAll("_", " ");
/** @param {string} reason */
export const reasonText = (reason) => REASONS[reason] ?? sentence(reason);
/** @param {number} value */
export function signed(value, digits = 0) {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) ? `${value < 0 ? "−" : "+"}${size}` : size;
}

/** @param {number} seconds */
export function clock(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  /** @param {number} number */
  const two = (number) => String(number).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`}:${two(whole % 60)}`;
}

/** @param {number} unix */
export const date = (unix) =>
  new Date(unix * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
