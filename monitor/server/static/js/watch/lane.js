// One trace on the shared time axis, drawn by uPlot.
import { h, show } from "../dom.js";

/** @typedef {(frame?: Frame) => { fixed?: uPlot.Range.MinMax, least?: number, floor?: number }} Scale */

const AXIS_PX = 44;
/** @type {Record<string, string>} */
const SHADES = { trial: "#8878b01c", artefact: "#d0402830" };
/** @param {Element} element */
const colourOf = (element) => getComputedStyle(element).color;

/**
 * Show at least `least` of the scale, so that a calm signal is not blown up into drama.
 * @returns {uPlot.Range.Function}
 */
const rangeOf =
  (least = 0, floor = -Infinity) =>
  (_, min, max) => {
    const half = (Math.max(max - min, least) / 2) * 1.1;
    const low = Math.max((min + max) / 2 - half, floor);
    return min == null ? [null, null] : [low, low + 2 * half];
  };

export class Lane {
  /** @type {Frame | undefined} */
  frame;
  /** @type {number[]} */
  peaks = [];

  /**
   * `lines` are uPlot's series. `scale` gives, for a frame, a fixed range or the least one.
   * @param {string} className
   * @param {uPlot.Series[]} lines
   * @param {Scale} scale
   * @param {uPlot.Axis} axis
   */
  constructor(className, lines, scale, axis = {}) {
    this.header = h("header");
    this.area = h("div", { class: "plot" });
    this.element = h("div", { class: `lane ${className}` }, this.header, this.area);
    this.plot = new uPlot(
      this.options(lines, scale, axis),
      [[], ...lines.map(() => [])],
      this.area,
    );
    new ResizeObserver(
      ([
        {
          contentRect: { width, height },
        },
      ]) => width && this.plot.setSize({ width, height }),
    ).observe(this.area);
  }

  /**
   * @param {uPlot.Series[]} lines
   * @param {Scale} scale
   * @param {uPlot.Axis} axis
   * @returns {uPlot.Options}
   */
  options(lines, scale, axis) {
    /** @type {uPlot.Range.Function} */
    const range = (...extent) => {
      const { fixed, least, floor } = scale(this.frame);
      return fixed ?? rangeOf(least, floor)(...extent);
    };
    return {
      width: 600,
      height: 50,
      padding: [7, 0, 7, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: { time: false, range: () => [this.frame?.from_s ?? 0, this.frame?.to_s ?? 1] },
        y: { range },
      },
      axes: [
        { show: false },
        {
          size: AXIS_PX,
          space: (_plot, _axis, _min, _max, heightPx) => Math.max(11, heightPx / 5),
          font: "10px Inter, sans-serif",
          stroke: () => colourOf(this.header),
          ticks: { show: false },
          grid: { stroke: "#8882", width: 1 },
          ...axis,
        },
      ],
      series: [
        {},
        ...lines.map((line) => ({
          stroke: () => colourOf(this.area),
          width: 1.4,
          points: { show: false },
          ...line,
        })),
      ],
      hooks: { drawClear: [() => this.shade()], draw: [() => this.drawPeaks()] },
    };
  }

  /**
   * @param {string} title
   * @param {string | false | null | undefined} value
   */
  label(title, value) {
    show(this.header, title, h("output", { "aria-live": "off" }, value || "–"));
  }

  /**
   * @param {Frame} frame
   * @param {Trace} data
   * @param {number[]} peaks
   */
  draw(frame, data, peaks = []) {
    Object.assign(this, { frame, peaks });
    this.plot.setData(data);
  }

  /** @param {number} t */
  x(t) {
    if (!this.frame) return 0;
    const left = AXIS_PX * devicePixelRatio; // the plot's own moves when it has no data
    const share = (t - this.frame.from_s) / (this.frame.to_s - this.frame.from_s);
    return left + (this.plot.ctx.canvas.width - left) * Math.max(0, Math.min(share, 1));
  }

  shade() {
    const { ctx } = this.plot;
    ctx.save();
    for (const { kind, t, until_s, completed } of this.frame?.events ?? []) {
      if (!SHADES[kind] || completed === false) continue;
      ctx.fillStyle = SHADES[kind];
      ctx.fillRect(this.x(t), 0, this.x(until_s ?? 0) - this.x(t), ctx.canvas.height);
    }
    ctx.restore();
  }

  drawPeaks() {
    const { ctx } = this.plot;
    const size = 3 * devicePixelRatio;
    ctx.save();
    ctx.fillStyle = colourOf(this.area);
    ctx.fill(
      new Path2D(
        this.peaks
          .map((t) => `M${this.x(t)} ${2 * size}l${-size} ${-1.6 * size}h${2 * size}z`)
          .join(""),
      ),
    );
    ctx.restore();
  }
}
