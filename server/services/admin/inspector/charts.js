// Tick time and bandwidth over the last minutes.
import { get } from "./api.js";
import { find, formatBytes, formatFigure, freshContext, make, roundUp, setText, swatch, syncRows } from "./dom.js";
import { Poll } from "./poll.js";

/**
 * @typedef {{second: number, max_ms: number, phase_ms: Record<string, number>, sent_per_s: number,
 *   received_per_s: number, clients: number}} Second
 * @typedef {{name: string, colour: string, values: number[], filled: boolean, figure: string}} Series
 */

const SECONDS_SHOWN = 120;
const PHASE_COLOURS = [
  "#22d3ee",
  "#e879f9",
  "#f472b6",
  "#60a5fa",
  "#a78bfa",
  "#fbbf24",
  "#4ade80",
  "#fb923c",
  "#7c8ba1",
];
const MARGIN = { left: 58, right: 14, top: 6, bottom: 6 };

/**
 * Later series are drawn over earlier ones.
 * @param {string} name
 * @param {Series[]} series
 * @param {(value: number) => string} format
 */
function drawChart(name, series, format) {
  const canvas = find(`${name}-chart`, HTMLCanvasElement);
  const context = freshContext(canvas);
  const [width, height] = [
    canvas.clientWidth - MARGIN.left - MARGIN.right,
    canvas.clientHeight - MARGIN.top - MARGIN.bottom,
  ];
  const top = roundUp(Math.max(0.01, ...series.flatMap(({ values }) => values)));
  const yOf = (/** @type {number} */ value) => MARGIN.top + height * (1 - value / top);
  Object.assign(context, { textAlign: "right", textBaseline: "middle", lineJoin: "round", lineWidth: 1.25 });
  for (const value of [0, top / 2, top]) {
    context.fillStyle = "#222d3d";
    context.fillRect(MARGIN.left, Math.round(yOf(value)), width, 1);
    context.fillStyle = "#8593a8";
    context.fillText(format(value), MARGIN.left - 7, yOf(value));
  }
  for (const { colour, values, filled } of series) {
    const step = width / Math.max(values.length - 1, 20);
    const left = MARGIN.left + width - step * (values.length - 1);
    context.beginPath();
    values.forEach((value, index) => context.lineTo(left + index * step, yOf(value)));
    context.strokeStyle = colour;
    if (!filled) context.stroke();
    context.lineTo(MARGIN.left + width, yOf(0));
    context.lineTo(left, yOf(0));
    context.fillStyle = filled ? colour : `${colour}1c`;
    context.fill();
  }
}

/** @param {string} name @param {Series[]} series */
function showKey(name, series) {
  const create = (/** @type {Series} */ one) => make("span", {}, swatch(one.colour), one.name, make("b"));
  syncRows(
    find(`${name}-key`, HTMLElement),
    series,
    (one) => one.name,
    create,
    (row, one) => setText(row.children[1], one.figure),
  );
}

/**
 * Each phase's series is the sum up to it, so drawing the last first stacks them.
 * @param {Second[]} seconds
 */
function showTicks(seconds) {
  const latest = seconds[seconds.length - 1];
  const phases = Object.keys(latest.phase_ms);
  const upTo = (/** @type {Second} */ second, /** @type {number} */ index) =>
    phases.slice(0, index + 1).reduce((sum, phase) => sum + second.phase_ms[phase], 0);
  const stack = phases.map((name, index) => ({
    name,
    colour: PHASE_COLOURS[index % PHASE_COLOURS.length],
    values: seconds.map((second) => upTo(second, index)),
    filled: true,
    figure: latest.phase_ms[name].toFixed(2),
  }));
  drawChart("tick", [...stack].reverse(), (ms) => `${Number(ms.toPrecision(2))} ms`);
  showKey("tick", stack);
  const note = `${formatFigure(upTo(latest, phases.length))} ms, max ${formatFigure(latest.max_ms)}`;
  setText(find("tick-note", HTMLElement), note);
}

/** @param {Second[]} seconds */
function showBandwidth(seconds) {
  /** @param {string} name @param {string} colour @param {number[]} values @returns {Series} */
  const line = (name, colour, values) => {
    return { name, colour, values, filled: false, figure: `${formatBytes(values[values.length - 1])}/s` };
  };
  const [sent, received] = [seconds.map((one) => one.sent_per_s), seconds.map((one) => one.received_per_s)];
  const series = [line("out", "#5eead4", sent), line("in", "#a78bfa", received)];
  drawChart("bandwidth", series, formatBytes);
  const { clients, sent_per_s: total } = seconds[seconds.length - 1];
  showKey("bandwidth", clients ? [...series, line("each", "transparent", [total / clients])] : series);
}

export function startCharts() {
  /** @type {Second[]} */
  let seconds = [];
  new Poll(
    1000,
    ["tick-note", "tick-chart", "tick-key", "bandwidth"].map((id) => find(id, HTMLElement)),
    async () => {
      const fresh = await get(`history?after=${seconds[seconds.length - 1]?.second ?? 0}`);
      seconds = [...seconds, ...fresh.seconds].slice(-SECONDS_SHOWN);
      if (seconds.length === 0) return;
      showTicks(seconds);
      showBandwidth(seconds);
    },
  );
}
