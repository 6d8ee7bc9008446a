// One signal's present value in words, from a `signals` message. Empty if it is not known.
import { signed } from "./words.js";

/** @type {Partial<Record<Signal, (message: Signals) => string | false>>} */
const READINGS = {
  eda: (m) => m.eda_us != null && `${m.eda_us.toFixed(2)} µS`,
  pulse: (m) => m.hr_bpm != null && `${m.hr_bpm.toFixed(0)} bpm`,
  temperature: (m) => m.skin_temp_c != null && `${m.skin_temp_c.toFixed(1)} °C`,
  gaze: (m) =>
    m.gaze_x_deg != null &&
    m.gaze_y_deg != null &&
    `${signed(m.gaze_x_deg)}°, ${signed(m.gaze_y_deg)}°`,
  pupil: (m) =>
    m.pupil_change != null &&
    `${signed(100 * m.pupil_change)}%${m.light_corrected ? "" : " uncorrected"}`,
};

/**
 * @param {Signal} signal
 * @param {Signals | null | undefined} message
 */
export const reading = (signal, message) => (message && READINGS[signal]?.(message)) || "";
