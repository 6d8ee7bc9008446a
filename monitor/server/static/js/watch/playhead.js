// Where in time the view stands, and how much it shows.
// Live, it follows the present until moved. In `replay --serve` the server keeps the position,
// since its feed follows the same controls.
import { attempt } from "../dialogs.js";

const SHORTEST_SPAN_S = 5;
/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

export const playhead = {
  recording: "",
  session: /** @type {string | undefined} */ (undefined),
  served: false,
  t: /** @type {number | null} */ (null), // null: wherever the server is
  playing: true,
  speed: 1,
  spanS: 120, // Infinity: everything
  shown: { t: 0, end_s: 0, from_s: 0, to_s: 120 },
  tickedAt: 0,
  onchange() {},

  get live() {
    return !this.recording && !this.served;
  },
  get moving() {
    return this.playing && this.t !== null;
  },

  /**
   * @param {string} recording
   * @param {Playback} [playback]
   */
  open(recording, playback) {
    const served = !recording && Boolean(playback);
    Object.assign(this, {
      recording,
      served,
      t: recording ? 0 : null,
      playing: !recording,
      speed: 1,
    });
    this.spanS = recording ? Infinity : 120;
  },

  query() {
    const now = performance.now();
    if (this.playing && this.t !== null) this.t += (this.speed * (now - this.tickedAt)) / 1000;
    this.tickedAt = now;
    const asked = {
      recording: this.recording || null,
      t: this.t,
      span_s: Number.isFinite(this.spanS) ? this.spanS : null,
    };
    return new URLSearchParams(
      Object.entries(asked)
        .filter(([, value]) => value !== null)
        .map(([name, value]) => [name, String(value)]),
    );
  },

  /** @param {Frame} frame */
  follow(frame) {
    this.shown = frame;
    if (frame.playback)
      Object.assign(this, { playing: frame.playback.playing, speed: frame.playback.speed });
    if (!this.playing || this.t === null || this.t < frame.end_s || frame.loading) return;
    if (this.live) Object.assign(this, { t: null, speed: 1 });
    else Object.assign(this, { t: frame.end_s, playing: false });
  },

  /** @param {{ t?: number | null, playing?: boolean, speed?: number }} fields */
  async change(fields) {
    if (this.served) await attempt("POST", "playback", fields);
    else Object.assign(this, fields, { tickedAt: performance.now() });
    this.onchange();
  },

  /** @param {number} t */
  seek(t) {
    const toPresent = this.live && t >= this.shown.end_s - 1;
    this.change(
      toPresent
        ? { t: null, playing: true }
        : { t: clamp(t, 0, this.shown.end_s), ...(this.live && { playing: false }) },
    );
  },

  /** @param {number} share */
  step(share) {
    this.seek((this.t ?? this.shown.t) + share * (this.shown.to_s - this.shown.from_s));
  },

  toggle() {
    if (this.live)
      this.change(this.playing ? { t: this.shown.t, playing: false } : { t: null, playing: true });
    else
      this.change({
        playing: !this.playing,
        ...(!this.playing && this.shown.t >= this.shown.end_s && { t: 0 }),
      });
  },

  /** @param {number} spanS */
  showSpan(spanS) {
    this.spanS = Math.max(spanS, SHORTEST_SPAN_S);
    this.onchange();
  },

  /** @param {number} factor */
  zoom(factor) {
    const spanS = factor * Math.min(this.spanS, this.shown.to_s - this.shown.from_s);
    this.showSpan(factor > 1 && spanS > this.shown.end_s ? Infinity : spanS);
  },
};
