// The level's meshes from above. The daemon draws the heights of what is in view, so a huge level costs no more to
// fetch than a small one, and this shades them.
import { nullIfGone, send } from "./api.js";
import { worldPath } from "./state.js";

/**
 * @typedef {import("./camera.js").Camera} Camera
 * @typedef {{left: number, top: number, cell: number, columns: number, rows: number}} Area
 */

const VERSION = 1;
const HEADER_SIZE = 40;
const SIDE_MAX = 1024;
const NO_MESHES = "0"; // their revision
const LEDGE_M = 0.15; // a drop of this much to the next cell is outlined, if it is steeper than any hill
const LEDGE_SLOPE = 2;
const LOW_COLOUR = [18, 28, 40];
const HIGH_COLOUR = [62, 78, 96];
const LEDGE_COLOUR = [148, 163, 184, 255];

/** @param {Camera} camera @returns {Area} */
function areaOf(camera) {
  const pixels = Math.max(1, camera.width / SIDE_MAX, camera.height / SIDE_MAX);
  const [columns, rows] = [camera.width, camera.height].map((side) => Math.max(1, Math.round(side / pixels)));
  const { x, y } = camera.toWorld({ x: 0, y: 0 });
  return { left: x, top: y, cell: pixels / camera.scale, columns, rows };
}

/**
 * Higher is lighter, and so is a slope that faces the top left.
 * @param {Float32Array} heights
 * @param {Area} area
 * @param {number} lowest
 * @param {number} highest
 */
function shade(heights, { columns, rows, cell }, lowest, highest) {
  const image = new ImageData(columns, rows);
  const ledge = Math.max(LEDGE_M, LEDGE_SLOPE * cell);
  for (let at = 0; at < heights.length; at++) {
    const height = heights[at];
    if (height === -Infinity) continue;
    const column = at % columns;
    const [west, east] = [heights[column > 0 ? at - 1 : at], heights[column < columns - 1 ? at + 1 : at]];
    const [north, south] = [heights[at - columns] ?? height, heights[at + columns] ?? height];
    if (height - Math.min(west, east, north, south) > ledge) {
      image.data.set(LEDGE_COLOUR, 4 * at);
      continue;
    }
    const slope = (east - west + south - north) / (2 * cell);
    const light = Math.max(west, east, north, south) - height > ledge ? 1 : 1 + Math.tanh(slope) * 0.4;
    const share = (height - lowest) / Math.max(highest - lowest, 1);
    for (let part = 0; part < 3; part++)
      image.data[4 * at + part] = (LOW_COLOUR[part] + (HIGH_COLOUR[part] - LOW_COLOUR[part]) * share) * light;
    image.data[4 * at + 3] = 230;
  }
  return image;
}

export class Relief {
  constructor() {
    this.picture = document.createElement("canvas");
    /** @type {Area | null} */
    this.area = null;
    /** @type {import("./camera.js").Point[]} two corners of the meshes' bounds, if there are meshes */
    this.corners = [];
    this.query = "";
    this.revision = NO_MESHES;
    this.isPartial = false;
  }

  /**
   * Returns whether anything changed.
   * @param {Camera} camera
   * @param {string} below metres, above which all is cut away; or ""
   */
  async fetch(camera, below) {
    const area = areaOf(camera);
    const query = Object.entries({ ...area, below })
      .map(([key, value]) => `${key}=${encodeURIComponent(value)}`)
      .join("&");
    const unless = query === this.query ? this.revision : this.revision === NO_MESHES ? NO_MESHES : "";
    const response = await send("GET", `${worldPath()}/relief?${query}&unless=${unless}`).catch(nullIfGone);
    if (!response || response.status === 204) return false;

    const buffer = await response.arrayBuffer();
    const header = new DataView(buffer);
    if (header.getUint32(0, true) !== VERSION) throw new Error("The daemon has been replaced. Reload the page.");
    const [left, bottom, lowest, right, top, highest] = new Float32Array(buffer, 16, 6);
    const revision = String(header.getBigUint64(8, true));
    const corners = [
      { x: left, y: bottom },
      { x: right, y: top },
    ];
    Object.assign(this, { area, query, revision, corners: revision === NO_MESHES ? [] : corners });
    this.isPartial = header.getUint32(4, true) !== 0;
    const cut = below ? Math.min(highest, Number(below)) : highest;
    Object.assign(this.picture, { width: area.columns, height: area.rows });
    this.picture.getContext("2d")?.putImageData(shade(new Float32Array(buffer, HEADER_SIZE), area, lowest, cut), 0, 0);
    return true;
  }

  /** @param {CanvasRenderingContext2D} context @param {Camera} camera */
  paint(context, camera) {
    if (!this.area) return;
    const { left, top, cell, columns, rows } = this.area;
    const size = cell * camera.scale;
    context.drawImage(this.picture, camera.screenX(left), camera.screenY(top), columns * size, rows * size);
  }
}
