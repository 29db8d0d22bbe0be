// The header: the choice of world, its pause, and the daemon's headline figures.
import { get, poll, send } from "./api.js";
import { find, formatBytes, formatCount, formatFigure, make, setPressed, setText, showFacts, syncRows } from "./dom.js";
import { choose, chosen, watch, worldPath } from "./state.js";

/**
 * @typedef {{name: string, paused: boolean, actors: number, dormant: number}} World
 * @typedef {object} Status
 * @property {string} game
 * @property {number} epoch
 * @property {number} uptime_s
 * @property {number} tick_hz
 * @property {{p99: number}} tick_ms
 * @property {number} overruns
 * @property {number} clients
 * @property {number} bytes_sent
 * @property {number} updates
 * @property {number} cpu_s
 * @property {number} memory_bytes
 * @property {World[]} worlds
 */

/** @param {string} world */
const enterWorld = (world) => choose({ world, group: null, client: null, actor: null });

/** @param {World[]} worlds @param {() => void} hurry */
function showWorlds(worlds, hurry) {
  const world = worlds.find(({ name }) => name === chosen.world) ?? worlds[0];
  if (world.name !== chosen.world) enterWorld(world.name);
  const select = find("world", HTMLSelectElement);
  syncRows(
    select,
    worlds,
    ({ name }) => name,
    ({ name }) => make("option", {}, name),
    () => {},
  );
  if (select.value !== world.name) select.value = world.name;
  select.onchange = () => enterWorld(select.value);

  const pause = find("pause", HTMLButtonElement);
  setText(pause, world.paused ? "Resume" : "Pause");
  setPressed(pause, world.paused);
  pause.onclick = () => send("POST", `${worldPath()}/${world.paused ? "resume" : "pause"}`).finally(hurry);
  return world;
}

/** @param {Status} status @param {Status | null} before @param {World} world */
function showFigures(status, before, world) {
  const rate = (/** @type {"bytes_sent" | "updates" | "cpu_s"} */ key) =>
    (status[key] - (before?.[key] ?? 0)) / Math.max(0.001, status.uptime_s - (before?.uptime_s ?? 0));
  setText(find("game", HTMLElement), `${status.game.replace(/^.*\/|\.so$/g, "")} · ${status.tick_hz} Hz`);
  showFacts(find("summary", HTMLElement), [
    ["clients", formatCount(status.clients)],
    ["actors", formatCount(world.actors)],
    ["tick p99", `${formatFigure(status.tick_ms.p99)} ms`, status.tick_ms.p99 > 1000 / status.tick_hz],
    ["overruns", formatCount(status.overruns), before !== null && status.overruns > before.overruns],
    ["updates", `${formatCount(rate("updates"))}/s`],
    ["sent", `${formatBytes(rate("bytes_sent"))}/s`],
    ["CPU", `${formatCount(100 * rate("cpu_s"))}%`],
    ["memory", formatBytes(status.memory_bytes)],
  ]);
}

/** @param {Status} first */
export function startSummary(first) {
  /** @type {Status | null} */
  let before = null;
  const hurry = poll(1000, async () => {
    /** @type {Status} */
    const status = await get("status");
    if (status.epoch !== first.epoch) location.reload(); // a restarted daemon may run another game
    showFigures(status, before, showWorlds(status.worlds, hurry));
    before = status;
  });
  watch(["world"], hurry);
}
