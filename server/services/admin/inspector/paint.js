// Draws one frame of the map.
import { PixelPlot, inkOf } from "./pixel_plot.js";
import { formatCount, roundUp } from "./dom.js";
import { SHAPE } from "./snapshot.js";

/**
 * @typedef {import("./camera.js").Camera} Camera
 * @typedef {import("./camera.js").Point} Point
 * @typedef {import("./snapshot.js").Group} Group
 * @typedef {import("./snapshot.js").Mark} Mark
 * @typedef {object} Scene
 * @property {Group[]} groups
 * @property {boolean[]} pawns by class index
 * @property {number} blend from 0, the snapshot before, to 1, the latest
 * @property {string | null} singledOut a group's name
 * @property {{centre: Point, radii: number[]} | null} view the chosen client's
 * @property {Mark | undefined} selected
 * @property {Mark[]} found by the search
 * @property {{mark: Mark, text: string}[]} labels
 * @property {import("./level.js").LevelLayers} level
 */

const ACCENT = "#5eead4";
const TURN = 2 * Math.PI;
const LEAP_M = 15; // anything that moved farther between snapshots was put there, and does not glide
const PLOT_FROM_COUNT = 1200; // with more than this in view, small things are plotted as squares
const SMALL_PX = 5;
const LABELS_FROM_SCALE = 8;

const pixelPlot = new PixelPlot();

/** @param {Mark} mark @param {number} blend @returns {Point} */
export function placeOf({ x, y, fromX, fromY }, blend) {
  if (Math.abs(x - fromX) + Math.abs(y - fromY) > LEAP_M) return { x, y };
  return { x: fromX + (x - fromX) * blend, y: fromY + (y - fromY) * blend };
}

export class Painter {
  /** @param {CanvasRenderingContext2D} context @param {Camera} camera @param {Scene} scene */
  constructor(context, camera, scene) {
    this.context = context;
    this.camera = camera;
    this.scene = scene;
  }

  /** @param {Point} point */
  pixelOf({ x, y }) {
    return { x: this.camera.screenX(x), y: this.camera.screenY(y) };
  }

  /** @param {Mark} mark */
  pixelOfMark(mark) {
    return this.pixelOf(placeOf(mark, this.scene.blend));
  }

  paint() {
    const step = roundUp(60 / this.camera.scale);
    this.grid(step / 5, "#0e141e");
    this.grid(step, "#161f2d");
    const { level, selected, blend } = this.scene;
    level.paint(this.context, selected && placeOf(selected, blend));
    this.view();
    this.actors();
    this.labels();
    this.rings();
    this.selection();
    this.scaleBar(step);
  }

  /** @param {number} step metres @param {string} colour */
  grid(step, colour) {
    const { context, camera } = this;
    const corner = camera.toWorld({ x: 0, y: 0 });
    const origin = this.pixelOf({ x: Math.floor(corner.x / step) * step, y: Math.ceil(corner.y / step) * step });
    context.fillStyle = colour;
    for (let x = origin.x; x < camera.width; x += step * camera.scale)
      context.fillRect(Math.round(x), 0, 1, camera.height);
    for (let y = origin.y; y < camera.height; y += step * camera.scale)
      context.fillRect(0, Math.round(y), camera.width, 1);
  }

  view() {
    const { context, camera, scene } = this;
    if (!scene.view) return;
    const { x, y } = this.pixelOf(scene.view.centre);
    context.textAlign = "center";
    context.lineWidth = 1;
    for (const radius of scene.view.radii) {
      context.beginPath();
      context.arc(x, y, radius * camera.scale, 0, TURN);
      context.fillStyle = `${ACCENT}0a`;
      context.fill();
      context.strokeStyle = `${ACCENT}90`;
      context.stroke();
      context.fillStyle = ACCENT;
      context.fillText(`${formatCount(radius)} m`, x, y - radius * camera.scale - 5);
    }
    context.beginPath();
    context.arc(x, y, 11, 0, TURN);
    context.strokeStyle = ACCENT;
    context.lineWidth = 2;
    context.stroke();
  }

  /** @param {Mark} mark */
  isInView(mark) {
    const { camera } = this;
    const margin = (mark.halfX + mark.halfY + LEAP_M) * camera.scale + 10;
    return (
      Math.abs(mark.x - camera.x) * camera.scale < camera.width / 2 + margin &&
      Math.abs(mark.y - camera.y) * camera.scale < camera.height / 2 + margin
    );
  }

  /** @param {Group} group @param {Mark} mark */
  alphaOf(group, mark) {
    const { singledOut, view } = this.scene;
    if (singledOut !== null && singledOut !== group.name) return 0.1;
    return (view && !mark.held) || mark.hidden ? 0.4 : 1;
  }

  /** @param {Mark} mark */
  layerOf(mark) {
    return this.scene.pawns[mark.classIndex] ? "pawn" : mark.shape === SHAPE.box ? "box" : "dot";
  }

  /** Boxes lie below all else, and pawns on top. */
  actors() {
    const { context, scene } = this;
    let groups = scene.groups.map((group) => ({
      ...group,
      placed: group.placed.filter((mark) => this.isInView(mark)),
    }));
    if (groups.reduce((count, group) => count + group.placed.length, 0) > PLOT_FROM_COUNT)
      groups = this.plotSmall(groups);
    context.lineWidth = 1;
    for (const layer of ["box", "dot", "pawn"]) {
      for (const group of groups) {
        context.fillStyle = context.strokeStyle = group.colour;
        for (const mark of group.placed) {
          if (layer !== this.layerOf(mark)) continue;
          context.globalAlpha = this.alphaOf(group, mark);
          this.actor(mark, layer);
        }
      }
    }
    context.globalAlpha = 1;
  }

  /**
   * Plots what is small, and returns the groups with the rest.
   * @param {Group[]} groups
   */
  plotSmall(groups) {
    const { camera } = this;
    pixelPlot.clear(Math.max(1, camera.width), Math.max(1, camera.height));
    const rest = groups.map((group) => {
      const ink = inkOf(group.colour);
      const large = [];
      for (const mark of group.placed) {
        const size = Math.round(Math.max(mark.halfX, mark.halfY) * camera.scale);
        const { x, y } = this.pixelOfMark(mark);
        if (size > SMALL_PX) large.push(mark);
        else
          pixelPlot.plot(x, y, Math.max(size, this.layerOf(mark) === "pawn" ? 2 : 1), ink, this.alphaOf(group, mark));
      }
      return { ...group, placed: large };
    });
    pixelPlot.drawOnto(this.context);
    return rest;
  }

  /** @param {Mark} mark @param {string} layer */
  actor(mark, layer) {
    const { context, camera } = this;
    const { x, y } = this.pixelOfMark(mark);
    const size = Math.max(mark.halfX, mark.halfY) * camera.scale;
    if (layer === "box") {
      this.box(mark, x, y);
    } else if (layer === "pawn") {
      this.polygon(x, y, mark.yaw, Math.max(size * 1.5, 6), [
        [1, 0],
        [-0.8, 0.72],
        [-0.4, 0],
        [-0.8, -0.72],
      ]);
      context.fill();
    } else {
      context.beginPath();
      context.arc(x, y, Math.max(size, 2.5), 0, TURN);
      if (size <= SMALL_PX) context.fill();
      else this.tint();
    }
  }

  /** @param {Mark} mark @param {number} x @param {number} y */
  box(mark, x, y) {
    const least = 1.5 / this.camera.scale;
    const [a, b] = [Math.max(mark.halfX, least), Math.max(mark.halfY, least)];
    this.polygon(x, y, mark.yaw, this.camera.scale, [
      [a, b],
      [-a, b],
      [-a, -b],
      [a, -b],
    ]);
    this.tint();
  }

  /** Outlines the path, and lets what lies below show through it. */
  tint() {
    this.context.stroke();
    this.context.globalAlpha *= 0.25;
    this.context.fill();
  }

  /** @param {number} x @param {number} y @param {number} yaw @param {number} scale @param {number[][]} corners */
  polygon(x, y, yaw, scale, corners) {
    const [cos, sin] = [Math.cos(yaw) * scale, Math.sin(yaw) * scale];
    this.context.beginPath();
    for (const [u, v] of corners) this.context.lineTo(x + u * cos - v * sin, y - u * sin - v * cos);
    this.context.closePath();
  }

  labels() {
    const { context, camera, scene } = this;
    if (camera.scale < LABELS_FROM_SCALE / (scene.view ? 2 : 1)) return; // a client holds only some
    context.fillStyle = "#aab6c8";
    context.textAlign = "center";
    /** @type {{x: number, y: number, width: number}[]} */
    const placed = [];
    for (const { mark, text } of scene.labels) {
      if (!this.isInView(mark) || (scene.view && !mark.held)) continue;
      const { x, y } = this.pixelOfMark(mark);
      const { width } = context.measureText(text);
      if (placed.some((other) => Math.abs(other.x - x) < (other.width + width) / 2 + 4 && Math.abs(other.y - y) < 13))
        continue;
      placed.push({ x, y, width });
      context.fillText(text, x, y - Math.max(mark.halfX * camera.scale * 1.5, 6) - 8);
    }
  }

  rings() {
    const { context } = this;
    context.strokeStyle = "#fde047";
    context.lineWidth = 1.5;
    for (const mark of this.scene.found) {
      const { x, y } = this.pixelOfMark(mark);
      context.beginPath();
      context.arc(x, y, 9, 0, TURN);
      context.stroke();
    }
  }

  /** Brackets round the chosen actor, and a line to it from the chosen client. */
  selection() {
    const { context, camera, scene } = this;
    if (!scene.selected) return;
    const { x, y } = this.pixelOfMark(scene.selected);
    const reach = Math.max(Math.min(scene.selected.halfX, scene.selected.halfY) * camera.scale + 6, 12);
    context.strokeStyle = "#ffffff";
    context.lineWidth = 1.5;
    context.beginPath();
    for (const [u, v] of [
      [1, 1],
      [1, -1],
      [-1, 1],
      [-1, -1],
    ]) {
      context.moveTo(x + u * (reach - 5), y + v * reach);
      context.lineTo(x + u * reach, y + v * reach);
      context.lineTo(x + u * reach, y + v * (reach - 5));
    }
    context.stroke();
    if (!scene.view) return;
    const from = this.pixelOf(scene.view.centre);
    context.strokeStyle = "#ffffff50";
    context.lineWidth = 1;
    context.beginPath();
    context.moveTo(from.x, from.y);
    context.lineTo(x, y);
    context.stroke();
  }

  /** @param {number} step metres */
  scaleBar(step) {
    const { context, camera } = this;
    const [left, bottom, length] = [14, camera.height - 16, step * camera.scale];
    context.fillStyle = "#8593a8";
    context.fillRect(left, bottom, length, 1);
    context.fillRect(left, bottom - 4, 1, 4);
    context.fillRect(left + length - 1, bottom - 4, 1, 4);
    context.textAlign = "center";
    context.fillText(`${Number(step.toPrecision(1))} m`, left + length / 2, bottom - 5);
  }
}
