// The live map: it fetches snapshots, glides between them, and turns the pointer into pans, zooms and choices.
import { nullIfGone, send } from "./api.js";
import { Camera } from "./camera.js";
import { latestClients, onClients, playerNames } from "./clients.js";
import { find, freshContext, setText } from "./dom.js";
import { showLegend } from "./legend.js";
import { LevelLayers } from "./level.js";
import { Painter, placeOf } from "./paint.js";
import { Poll } from "./poll.js";
import { groupMarks, Marks, sameBytes, SHAPE, STATES, viewRadii } from "./snapshot.js";
import { choose, chosen, watch, worldPath } from "./state.js";

/**
 * @typedef {import("./camera.js").Point} Point
 * @typedef {import("./snapshot.js").Mark} Mark
 */

const PERIOD_MS = 150;
const GLIDE_MAX_MS = 500;
const PICK_PX = 12;
const DRAG_PX = 4;
const PAN_PX = 60;

/**
 * How far a point is from a mark's outline, in metres; 0 inside.
 * @param {Mark} mark
 * @param {Point} place
 * @param {Point} point
 */
function distanceTo(mark, place, point) {
  const [dx, dy] = [point.x - place.x, point.y - place.y];
  if (mark.shape !== SHAPE.box) return Math.max(0, Math.hypot(dx, dy) - mark.halfX);
  const [cos, sin] = [Math.cos(mark.yaw), Math.sin(mark.yaw)];
  const [along, across] = [Math.abs(dx * cos + dy * sin), Math.abs(dy * cos - dx * sin)];
  return Math.hypot(Math.max(0, along - mark.halfX), Math.max(0, across - mark.halfY));
}

export class WorldMap {
  /** @param {import("./schema.js").Schema} schema */
  constructor(schema) {
    this.schema = schema;
    this.canvas = find("map", HTMLCanvasElement);
    this.camera = new Camera();
    this.buffer = new ArrayBuffer(0);
    this.marks = new Marks();
    /** @type {import("./snapshot.js").Group[]} */
    this.groups = [];
    /** @type {number[]} */
    this.radii = [];
    /** @type {Mark[]} */
    this.found = [];
    this.arrivedMs = 0;
    this.glideMs = PERIOD_MS;
    this.fitted = false;
    this.fittedView = { x: 0, y: 0, scale: 0 };
    this.frameWanted = false;
    this.level = new LevelLayers(
      this.camera,
      () => (this.schema.pawns[this.selected()?.classIndex ?? -1] ? chosen.actor : null),
      // The meshes come a moment after the actors, and are fitted too unless the person has moved on.
      (hasGainedMeshes) => (hasGainedMeshes && this.isAsFitted() ? this.fit() : this.redraw()),
    );
  }

  start() {
    this.level.start();
    const poll = new Poll(PERIOD_MS, [this.canvas, find("legend", HTMLElement), find("actors", HTMLElement)], () =>
      this.fetch(),
    );
    watch(["world"], () => this.clear());
    watch(["world", "client"], poll.hurry);
    watch(["colouring", "group", "client"], () => this.regroup());
    watch(["client"], () => this.reveal(this.viewCentre()));
    watch(["actor"], () => this.reveal(this.selected()));
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
    this.listenToPointer();
    this.listenToKeys();
    onClients(() => this.redraw());
    find("zoom-in", HTMLElement).onclick = () => this.zoom(1.5);
    find("zoom-out", HTMLElement).onclick = () => this.zoom(1 / 1.5);
    find("fit", HTMLElement).onclick = () => this.fit();
  }

  async fetch() {
    const { world, client } = chosen;
    const path = `${worldPath()}/map`;
    // The client may have left a moment ago. If it is the world that has gone, there is nothing to draw.
    let response = client && (await send("GET", `${path}?client=${encodeURIComponent(client)}`).catch(nullIfGone));
    response ||= await send("GET", path).catch(nullIfGone);
    if (!response) return this.clear();
    const buffer = await response.arrayBuffer();
    if (world !== chosen.world || client !== chosen.client || (this.fitted && sameBytes(buffer, this.buffer))) return;
    this.buffer = buffer;
    this.marks.read(buffer);
    this.glideMs = Math.min(GLIDE_MAX_MS, performance.now() - this.arrivedMs);
    this.arrivedMs = performance.now();
    this.regroup();
    if (!this.fitted) this.fit();
  }

  clear() {
    this.buffer = new ArrayBuffer(0);
    this.marks = new Marks();
    this.fitted = false;
    this.regroup();
  }

  /**
   * Rings them, and brings a lone one into view.
   * @param {Mark[]} marks
   */
  highlight(marks) {
    const placed = marks.filter((mark) => this.schema.placed[mark.classIndex]);
    if (placed.length === this.found.length && placed.every((mark, index) => mark === this.found[index])) return;
    this.found = placed;
    this.reveal(placed.length === 1 ? placed[0] : undefined);
  }

  regroup() {
    this.groups = groupMarks(this.marks.byId, this.schema, chosen.colouring);
    this.radii = chosen.client ? viewRadii(this.groups) : [];
    showLegend(this.groups);
    this.redraw();
  }

  fit() {
    const marks = this.groups.flatMap((group) => group.placed);
    this.measure();
    this.camera.fit([...marks, ...this.level.relief.corners]);
    this.fittedView = { ...this.camera };
    this.fitted = marks.length > 0;
    this.redraw();
  }

  isAsFitted() {
    const { x, y, scale } = this.camera;
    return x === this.fittedView.x && y === this.fittedView.y && scale === this.fittedView.scale;
  }

  /** @param {number} factor @param {Point} [pixel] */
  zoom(factor, pixel) {
    this.camera.zoom(factor, pixel);
    this.redraw();
  }

  /** @param {Point | undefined} point */
  reveal(point) {
    if (point) this.camera.reveal(point);
    this.redraw();
  }

  measure() {
    Object.assign(this.camera, { width: this.canvas.clientWidth, height: this.canvas.clientHeight });
  }

  blend() {
    return Math.min(1, (performance.now() - this.arrivedMs) / this.glideMs);
  }

  selected() {
    const mark = this.marks.byId.get(chosen.actor ?? "");
    return mark && this.schema.placed[mark.classIndex] ? mark : undefined;
  }

  /** The list of clients comes only once a second, so a view that sits on its pawn moves with the pawn. */
  viewCentre() {
    const client = latestClients.get(chosen.client ?? "");
    if (!client) return undefined;
    const pawn = this.marks.byId.get(client.pawn ?? "");
    const onPawn = pawn && Math.hypot(pawn.x - client.view.x, pawn.y - client.view.y) < 25;
    return onPawn ? placeOf(pawn, this.blend()) : client.view;
  }

  redraw() {
    if (this.frameWanted) return;
    this.frameWanted = true;
    requestAnimationFrame(() => {
      this.frameWanted = false;
      this.draw();
      if (this.blend() < 1) this.redraw();
    });
  }

  draw() {
    const centre = this.viewCentre();
    const selected = this.selected();
    const labels = [...latestClients.values()].flatMap(({ pawn, name }) => {
      const mark = this.marks.byId.get(pawn ?? "");
      return mark && name ? [{ mark, text: name }] : [];
    });
    this.measure();
    new Painter(freshContext(this.canvas), this.camera, {
      groups: this.groups,
      pawns: this.schema.pawns,
      blend: this.blend(),
      singledOut: chosen.group,
      view: centre ? { centre, radii: selected?.cullDistance ? [selected.cullDistance] : this.radii } : null,
      selected,
      found: this.found,
      labels,
      level: this.level,
    }).paint();
  }

  /**
   * A large thing counts as a little farther off, so that what stands on it can be picked.
   * @param {Point} pixel
   */
  pick(pixel) {
    const point = this.camera.toWorld(pixel);
    const blend = this.blend();
    let [best, bestPx] = [/** @type {Mark | null} */ (null), PICK_PX];
    for (const group of this.groups) {
      if (chosen.group !== null && chosen.group !== group.name) continue;
      for (const mark of group.placed) {
        const handicap = Math.min(PICK_PX - 3, Math.max(mark.halfX, mark.halfY) * 3);
        const distancePx = distanceTo(mark, placeOf(mark, blend), point) * this.camera.scale + handicap;
        if (distancePx < bestPx) [best, bestPx] = [mark, distancePx];
      }
    }
    return best;
  }

  /** @param {Point | null} pixel */
  hover(pixel) {
    const mark = pixel && this.pick(pixel);
    const tip = find("hover", HTMLElement);
    tip.hidden = !mark;
    this.canvas.classList.toggle("pointing", Boolean(mark));
    if (!mark) return;
    const facts = [
      `${this.schema.classes[mark.classIndex].name} ${mark.id}`,
      playerNames().get(mark.id),
      STATES[mark.state].name,
    ];
    setText(tip, facts.filter(Boolean).join(" · "));
    Object.assign(tip.style, { left: `${pixel.x + 14}px`, top: `${pixel.y + 14}px` });
  }

  listenToPointer() {
    const { canvas } = this;
    const pixelOf = (/** @type {MouseEvent} */ event) => ({ x: event.offsetX, y: event.offsetY });
    /** @type {{last: Point, travelled: number} | null} */
    let drag = null;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      drag = { last: pixelOf(event), travelled: 0 };
    };
    canvas.onpointermove = (event) => {
      const pixel = pixelOf(event);
      this.hover(drag ? null : pixel);
      if (!drag) return;
      const [dx, dy] = [pixel.x - drag.last.x, pixel.y - drag.last.y];
      drag = { last: pixel, travelled: drag.travelled + Math.hypot(dx, dy) };
      this.camera.pan(dx, dy);
      this.redraw();
    };
    canvas.onpointerup = (event) => {
      if (drag && drag.travelled < DRAG_PX) choose({ actor: this.pick(pixelOf(event))?.id ?? null });
      drag = null;
    };
    canvas.onpointercancel = () => (drag = null);
    canvas.onpointerleave = () => this.hover(null);
    canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), pixelOf(event));
      },
      { passive: false },
    );
  }

  listenToKeys() {
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => this.camera.pan(PAN_PX, 0),
      ArrowRight: () => this.camera.pan(-PAN_PX, 0),
      ArrowUp: () => this.camera.pan(0, PAN_PX),
      ArrowDown: () => this.camera.pan(0, -PAN_PX),
      "+": () => this.zoom(1.5),
      "=": () => this.zoom(1.5),
      "-": () => this.zoom(1 / 1.5),
      0: () => this.fit(),
      Escape: () => choose({ actor: null }),
    };
    this.canvas.onkeydown = (event) => {
      if (!(event.key in actions) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      actions[event.key]();
      this.redraw();
    };
  }

  /** The actors of the group that is singled out, with or without a place. */
  membersOfGroup() {
    const nameOf = (/** @type {Mark} */ mark) =>
      chosen.colouring === "class" ? this.schema.classes[mark.classIndex].name : STATES[mark.state].name;
    return [...this.marks.byId.values()].filter((mark) => nameOf(mark) === chosen.group);
  }
}
