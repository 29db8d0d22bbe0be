// One answer of the map route, which server/services/admin/map.c writes.

/** @typedef {import("./schema.js").Schema} Schema */

const HEADER_SIZE = 8;
const MARK_SIZE = 40;

export const STATES = [
  { name: "awake", colour: "#4ade80" },
  { name: "dormant", colour: "#6c8cd5" },
  { name: "starved", colour: "#fb7185" },
  { name: "server only", colour: "#64748b" },
];
export const SHAPE = { none: 0, box: 1, round: 2 };

/**
 * @typedef {object} Mark
 * @property {string} id
 * @property {number} x
 * @property {number} y
 * @property {number} fromX where it was in the snapshot before
 * @property {number} fromY
 * @property {number} yaw radians
 * @property {number} cullDistance 0 where distance does not decide who gets it
 * @property {number} halfX
 * @property {number} halfY
 * @property {number} classIndex
 * @property {number} state an index of STATES
 * @property {number} shape
 * @property {boolean} held by the chosen client
 * @property {boolean} hidden
 * @property {number} seenIn the number of the last snapshot that had it
 */

/** @typedef {{name: string, colour: string, placed: Mark[], count: number, held: number}} Group */

/** @param {DataView} view @param {number} at @returns {Mark} */
function createMark(view, at) {
  const high = view.getUint32(at + 4, true);
  const id = `${high >>> 8}-${(high & 0xff) * 2 ** 32 + view.getUint32(at, true)}`;
  const [x, y] = [view.getFloat32(at + 8, true), view.getFloat32(at + 12, true)];
  const rest = { yaw: 0, cullDistance: 0, halfX: 0, halfY: 0, state: 0, shape: 0, held: false, hidden: false };
  return { id, x, y, fromX: x, fromY: y, classIndex: view.getUint32(at + 32, true), seenIn: 0, ...rest };
}

/** @param {Mark} mark @param {DataView} view @param {number} at */
function updateMark(mark, view, at) {
  mark.fromX = mark.x;
  mark.fromY = mark.y;
  mark.x = view.getFloat32(at + 8, true);
  mark.y = view.getFloat32(at + 12, true);
  mark.yaw = (view.getFloat32(at + 16, true) * Math.PI) / 180;
  mark.cullDistance = view.getFloat32(at + 20, true);
  mark.halfX = view.getFloat32(at + 24, true);
  mark.halfY = view.getFloat32(at + 28, true);
  mark.state = view.getUint8(at + 36);
  mark.shape = view.getUint8(at + 37);
  mark.held = view.getUint8(at + 38) !== 0;
  mark.hidden = view.getUint8(at + 39) !== 0;
}

/**
 * A still world then costs the page no work.
 * @param {ArrayBuffer} a
 * @param {ArrayBuffer} b
 */
export function sameBytes(a, b) {
  const other = new Uint32Array(b);
  return a.byteLength === b.byteLength && new Uint32Array(a).every((word, index) => word === other[index]);
}

/** Marks are updated in place, since making 10,000 objects and ids afresh would take most of a frame. */
export class Marks {
  constructor() {
    /** @type {Map<string, Mark>} */
    this.byId = new Map();
    /** @type {Map<number, Mark>} by the 53 bits of an id that a number can hold */
    this.byNumber = new Map();
    this.snapshots = 0;
  }

  /** @param {ArrayBuffer} buffer */
  read(buffer) {
    const view = new DataView(buffer);
    this.snapshots++;
    for (let at = HEADER_SIZE; at + MARK_SIZE <= buffer.byteLength; at += MARK_SIZE) {
      const number = (view.getUint32(at + 4, true) % 2 ** 21) * 2 ** 32 + view.getUint32(at, true);
      let mark = this.byNumber.get(number);
      if (!mark) {
        mark = createMark(view, at);
        this.byNumber.set(number, mark);
        this.byId.set(mark.id, mark);
      }
      updateMark(mark, view, at);
      mark.seenIn = this.snapshots;
    }
    this.byNumber.forEach((mark, number) => {
      if (mark.seenIn === this.snapshots) return;
      this.byNumber.delete(number);
      this.byId.delete(mark.id);
    });
  }
}

/** @param {Map<string, Mark>} marks @param {Schema} schema @param {"class" | "state"} colouring */
export function groupMarks(marks, schema, colouring) {
  const byClass = colouring === "class";
  const sorts = byClass ? schema.classes.map(({ name }) => ({ name, colour: schema.colourOf(name) })) : STATES;
  /** @type {Group[]} */
  const groups = sorts.map((sort) => ({ ...sort, placed: [], count: 0, held: 0 }));
  for (const mark of marks.values()) {
    const group = groups[byClass ? mark.classIndex : mark.state];
    group.count++;
    group.held += Number(mark.held);
    if (schema.placed[mark.classIndex] && Number.isFinite(mark.x + mark.y)) group.placed.push(mark);
  }
  return byClass ? groups.filter((group) => group.count > 0) : groups;
}

/**
 * The most usual cull distances: each is a radius within which a client gets some actors.
 * @param {Group[]} groups
 */
export function viewRadii(groups) {
  /** @type {Map<number, number>} */
  const counts = new Map();
  for (const group of groups) {
    for (const { cullDistance } of group.placed) {
      if (cullDistance > 0) counts.set(cullDistance, (counts.get(cullDistance) ?? 0) + 1);
    }
  }
  return [...counts]
    .sort((a, b) => b[1] - a[1])
    .slice(0, 3)
    .map(([radius]) => radius);
}
