// What lies under the actors on the map: the level's geometry, the navigation mesh, and the chosen pawn's path.
import { find, formatCount, setPressed, setText } from "./dom.js";
import { NavigationMesh, Route } from "./navigation.js";
import { Poll } from "./poll.js";
import { Relief } from "./relief.js";
import { chosen, watch } from "./state.js";

/** @typedef {import("./camera.js").Camera} Camera */

const PERIOD_MS = 1000;
const ROUTE_PERIOD_MS = 250;
const SETTLE_MS = 120; // after the last pan or zoom

export class LevelLayers {
  /**
   * @param {Camera} camera
   * @param {() => string | null} chosenPawn
   * @param {(hasGainedMeshes: boolean) => void} onChange
   */
  constructor(camera, chosenPawn, onChange) {
    this.camera = camera;
    this.chosenPawn = chosenPawn;
    this.onChange = onChange;
    this.relief = new Relief();
    this.mesh = new NavigationMesh();
    this.route = new Route();
    this.shown = { geometry: true, navigation: true };
    this.view = "";
    this.settling = 0;
    this.hurry = () => {};
  }

  start() {
    const bar = find("layers", HTMLElement);
    const poll = new Poll(PERIOD_MS, [bar], () => this.fetch());
    const routePoll = new Poll(ROUTE_PERIOD_MS, [], async () => {
      const { route } = this;
      if (await route.fetch(this.chosenPawn())) this.onChange(false);
    });
    this.hurry = poll.hurry;
    watch(["world"], () => Object.assign(this, { relief: new Relief(), mesh: new NavigationMesh() }));
    watch(["world", "actor"], () => {
      this.route = new Route();
      routePoll.hurry();
      poll.hurry();
    });
    find("below", HTMLInputElement).oninput = poll.hurry;
    for (const layer of /** @type {const} */ (["geometry", "navigation"])) {
      const button = find(`show-${layer}`, HTMLElement);
      button.onclick = () => {
        this.shown[layer] = !this.shown[layer];
        setPressed(button, this.shown[layer]);
        this.onChange(false);
        poll.hurry();
      };
    }
  }

  /** A change of world replaces the layers, so an answer that comes late lands in one that is no longer drawn. */
  async fetch() {
    if (!chosen.world) return;
    const { relief, mesh } = this;
    const input = find("below", HTMLInputElement);
    const below = input.validity.valid ? input.value : "";
    const hadMeshes = relief.corners.length > 0;
    if (this.shown.geometry && (await relief.fetch(this.camera, below)))
      this.onChange(!hadMeshes && this.relief.corners.length > 0);
    if (this.shown.navigation) await mesh.fetch(this.chosenPawn());
    if (this.shown.navigation && mesh.render(this.camera, below)) this.onChange(false);
    this.showControls();
  }

  showControls() {
    const { relief, mesh, shown } = this;
    const notes = [
      shown.geometry && relief.isPartial && "Zoom in to see all the geometry.",
      shown.navigation && ["baking", "updating"].includes(mesh.state) && "The navigation mesh is being baked.",
      shown.navigation &&
        mesh.polygons.length < mesh.count &&
        `${formatCount(mesh.polygons.length)} of ${formatCount(mesh.count)} polygons are drawn.`,
    ];
    setText(find("layers-note", HTMLElement), notes.filter(Boolean).join(" "));
    const isEmpty = relief.corners.length === 0 && mesh.state === "none";
    find("layers", HTMLElement).hidden = isEmpty && shown.geometry && shown.navigation;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {import("./camera.js").Point | undefined} pawn where the chosen one is drawn
   */
  paint(context, pawn) {
    const { camera } = this;
    if (this.shown.geometry) this.relief.paint(context, camera);
    if (this.shown.navigation) this.mesh.paint(context, camera);
    if (pawn) this.route.paint(context, camera, pawn);

    const view = camera.describe();
    if (view === this.view) return;
    this.view = view;
    clearTimeout(this.settling);
    this.settling = setTimeout(this.hurry, SETTLE_MS);
  }
}
