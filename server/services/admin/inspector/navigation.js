// Where pawns can walk, and where the chosen one is walking. Looking never has a mesh baked.
import { get, nullIfGone } from "./api.js";
import { worldPath } from "./state.js";

/**
 * @typedef {import("./camera.js").Camera} Camera
 * @typedef {import("./camera.js").Point} Point
 */

const PAGE = 5000;
const POLYGONS_MAX = 50000;
const MESH_COLOUR = "#38bdf8";
const PATH_COLOUR = "#fb923c";

/** @param {number[]} corner */
const pointOf = ([x, y]) => ({ x, y });

export class NavigationMesh {
  constructor() {
    /** @type {number[][][]} */
    this.polygons = [];
    this.count = 0;
    this.state = "none";
    this.revision = -1;
    this.picture = document.createElement("canvas");
    /** @type {{view: string, left: number, top: number, scale: number} | null} what the picture shows */
    this.drawn = null;
  }

  /**
   * Returns whether anything changed.
   * @param {string | null} pawn whose size the mesh is for. Without one, or a mesh for it, the world's first
   */
  async fetch(pawn) {
    let path = `${worldPath()}/navigation?pawn=${pawn ?? ""}`;
    let head = pawn && (await get(`${path}&limit=1`).catch(nullIfGone));
    if (!head || head.state === "none") {
      path = `${worldPath()}/navigation?pawn=`;
      head = await get(`${path}&limit=1`).catch(nullIfGone);
    }
    if (!head || (head.revision === this.revision && head.state === this.state)) return false;
    const polygons = head.revision === this.revision ? this.polygons : [];
    for (let after = head.revision === this.revision ? null : 0; after !== null && polygons.length < POLYGONS_MAX; ) {
      const page = await get(`${path}&limit=${PAGE}&after=${after}`).catch(nullIfGone);
      if (!page) return false;
      polygons.push(...page.polygons);
      after = page.next;
    }
    Object.assign(this, { polygons, count: head.polygon_count, state: head.state, revision: head.revision });
    this.drawn = null;
    return true;
  }

  /**
   * So many polygons are too slow to draw in every frame, so frames show this picture.
   * Returns whether it had to be drawn again.
   * @param {Camera} camera
   * @param {string} below metres, above which polygons are left out; or ""
   */
  render(camera, below) {
    const view = `${camera.describe()},${below}`;
    const context = this.picture.getContext("2d");
    if (!context || view === this.drawn?.view) return false;
    const corner = camera.toWorld({ x: 0, y: 0 });
    this.drawn = { view, left: corner.x, top: corner.y, scale: camera.scale };
    Object.assign(this.picture, { width: Math.max(1, camera.width), height: Math.max(1, camera.height) });
    Object.assign(context, { fillStyle: `${MESH_COLOUR}24`, strokeStyle: `${MESH_COLOUR}38` });
    for (const polygon of this.polygons) {
      if (below && polygon.every(([, , z]) => z > Number(below))) continue;
      context.beginPath();
      for (const [x, y] of polygon) context.lineTo(camera.screenX(x), camera.screenY(y));
      context.closePath();
      context.fill();
      context.stroke();
    }
    return true;
  }

  /** @param {CanvasRenderingContext2D} context @param {Camera} camera */
  paint(context, camera) {
    if (!this.drawn) return;
    const { left, top, scale } = this.drawn;
    const [width, height] = [this.picture.width, this.picture.height].map((side) => (side * camera.scale) / scale);
    context.drawImage(this.picture, camera.screenX(left), camera.screenY(top), width, height);
  }
}

export class Route {
  constructor() {
    /** @type {Point[]} those that are still ahead */
    this.corners = [];
    /** @type {Point | null} */
    this.goal = null;
  }

  /**
   * Returns whether anything changed.
   * @param {string | null} pawn
   */
  async fetch(pawn) {
    const path = pawn && (await get(`${worldPath()}/actors/${pawn}/path`).catch(nullIfGone));
    const before = JSON.stringify(this);
    this.goal = path && path.moving ? pointOf(path.goal) : null;
    this.corners = path && path.moving ? path.corners.map(pointOf) : [];
    return JSON.stringify(this) !== before;
  }

  /**
   * A line through the corners, and a cross at the goal.
   * @param {CanvasRenderingContext2D} context
   * @param {Camera} camera
   * @param {Point} from where the pawn is drawn
   */
  paint(context, camera, from) {
    if (!this.goal) return;
    Object.assign(context, { strokeStyle: PATH_COLOUR, lineWidth: 2 });
    context.beginPath();
    for (const { x, y } of [from, ...this.corners]) context.lineTo(camera.screenX(x), camera.screenY(y));
    const [x, y] = [camera.screenX(this.goal.x), camera.screenY(this.goal.y)];
    for (const slant of [-5, 5]) {
      context.moveTo(x - 5, y - slant);
      context.lineTo(x + 5, y + slant);
    }
    context.stroke();
  }
}
