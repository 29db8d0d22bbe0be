// The table of where the bytes go: each property's share of what the daemon has sent lately.
import { get } from "./api.js";
import { find, formatBytes, make, setText, swatch, syncRows } from "./dom.js";
import { Poll } from "./poll.js";

/**
 * @typedef {{class: string, bytes: number, properties: Record<string, number>}} ClassTraffic
 * @typedef {{uptime_s: number, bytes_sent: number, classes: ClassTraffic[]}} Traffic
 * @typedef {{label: string, cls: string, bytes: number}} Line
 */

const WINDOW_S = 5;
const ROWS_MAX = 40;
const ROUNDING_BYTES = 8; // the daemon counts bits, so a line that is a remainder can drift by this much

/**
 * An update's header and its pose are coded together, and counted under the location.
 * @param {string} cls
 * @param {string} name
 */
const labelOf = (cls, name) => (name === "location" ? `${cls} pose, header` : `${cls}.${name}`);

/**
 * Every byte sent is in exactly one line.
 * @param {Traffic} traffic
 * @returns {Line[]}
 */
function linesOf({ bytes_sent: sent, classes }) {
  const sum = (/** @type {number[]} */ numbers) => numbers.reduce((a, b) => a + b, 0);
  const lines = classes.flatMap(({ class: cls, bytes, properties }) => [
    ...Object.entries(properties).map(([name, own]) => ({ label: labelOf(cls, name), cls, bytes: own })),
    { label: `${cls} headers`, cls, bytes: bytes - sum(Object.values(properties)) },
  ]);
  return [...lines, { label: "packets, acks, RPCs", cls: "", bytes: sent - sum(classes.map((one) => one.bytes)) }];
}

/** @param {Traffic} from @param {Traffic} to @param {import("./schema.js").Schema} schema */
function show(from, to, schema) {
  const before = new Map(linesOf(from).map(({ label, bytes }) => [label, bytes]));
  const lines = linesOf(to)
    .map((line) => ({ ...line, bytes: line.bytes - (before.get(line.label) ?? 0) }))
    .filter((line) => line.bytes > ROUNDING_BYTES)
    .sort((a, b) => b.bytes - a.bytes);
  const [total, seconds] = [to.bytes_sent - from.bytes_sent, to.uptime_s - from.uptime_s];
  const create = (/** @type {Line} */ { label, cls }) =>
    make(
      "div",
      { className: "row" },
      make("span", { className: "label" }, label),
      make("span", { className: "bar" }, swatch(schema.colourOf(cls))),
      make("span", { className: "rate" }),
      make("span"),
    );
  syncRows(
    find("traffic", HTMLElement),
    lines.slice(0, ROWS_MAX),
    (line) => line.label,
    create,
    (row, { bytes }) => {
      /** @type {HTMLElement} */ (row.children[1].children[0]).style.width = `${(100 * bytes) / lines[0].bytes}%`;
      setText(row.children[2], `${formatBytes(bytes / seconds)}/s`);
      setText(row.children[3], `${Math.round((100 * bytes) / total)}%`);
    },
  );
  setText(find("traffic-note", HTMLElement), lines.length ? `last ${Math.round(seconds)} s` : "nothing is being sent");
}

/** @param {import("./schema.js").Schema} schema */
export function startTraffic(schema) {
  /** @type {Traffic[]} */
  let samples = [];
  new Poll(1000, [find("traffic", HTMLElement)], async () => {
    const latest = await get("traffic");
    show(samples[0] ?? { uptime_s: 0, bytes_sent: 0, classes: [] }, latest, schema);
    samples = [...samples, latest].slice(-WINDOW_S);
  });
}
