// The daemon as a whole: its headline figures, whether it answers, and whether it has restarted.
import { get, isAskingForToken, refuseChanges } from "./api.js";
import { find, formatBytes, formatCount, formatFigure, setText, showFacts } from "./dom.js";
import { showNotice, showProblem } from "./notice.js";
import { Poll } from "./poll.js";
import { chosen, watch } from "./state.js";
import { openWorlds, showWorlds } from "./worlds.js";

/**
 * @typedef {object} Status
 * @property {string} game
 * @property {number} epoch
 * @property {boolean} ready
 * @property {number} uptime_s
 * @property {number} tick_hz
 * @property {{p99: number}} tick_ms
 * @property {number} overruns
 * @property {number} clients
 * @property {number} bytes_sent
 * @property {number} updates
 * @property {number} cpu_s
 * @property {number} memory_bytes
 * @property {{up: boolean} | null} player_store
 * @property {import("./worlds.js").World[]} worlds
 */

const RESTARTED_KEY = "troupe-restarted";
const RATE_WINDOW_S = 0.9;

/** @param {Status} status @returns {import("./dom.js").Fact[]} */
const storeFacts = ({ player_store: store }) => (store ? [["player store", store.up ? "up" : "down", !store.up]] : []);

/** @param {Status} status @param {Status | null} before */
function showFigures(status, before) {
  const rate = (/** @type {"bytes_sent" | "updates" | "cpu_s"} */ key) =>
    (status[key] - (before?.[key] ?? 0)) / Math.max(0.001, status.uptime_s - (before?.uptime_s ?? 0));
  const name = status.game.replace(/^.*\/|\.so$/g, "");
  setText(find("game", HTMLElement), `${name} · ${status.tick_hz} Hz${status.ready ? "" : " · draining"}`);
  showFacts(find("summary", HTMLElement), [
    ["all clients", formatCount(status.clients)],
    ["tick p99", `${formatFigure(status.tick_ms.p99)} ms`, status.tick_ms.p99 > 1000 / status.tick_hz],
    ["overruns", formatCount(status.overruns), before !== null && status.overruns > before.overruns],
    ["updates", `${formatCount(rate("updates"))}/s`],
    ["sent", `${formatBytes(rate("bytes_sent"))}/s`],
    ["CPU", `${formatCount(100 * rate("cpu_s"))}%`],
    ["memory", formatBytes(status.memory_bytes)],
    ...storeFacts(status),
  ]);
}

/** A restarted daemon may run another game. The address keeps what is chosen. */
function reloadAfterRestart() {
  sessionStorage.setItem(RESTARTED_KEY, "yes");
  location.reload();
  return new Promise(() => {});
}

/** @param {Status} first @returns {() => void} asks for the status at once */
export function startSummary(first) {
  if (sessionStorage.getItem(RESTARTED_KEY)) showNotice("The daemon has restarted.");
  sessionStorage.removeItem(RESTARTED_KEY);
  let [latest, heardAt] = [first, new Date()];
  /** @type {Status | null} */
  let before = null;

  const panels = [find("summary", HTMLElement), find("world-summary", HTMLElement)];
  const poll = new Poll(500, panels, async () => {
    /** @type {Status} */
    const status = await get("status");
    if (status.epoch !== first.epoch || status.uptime_s < latest.uptime_s) await reloadAfterRestart();
    [latest, heardAt] = [status, new Date()];
    showWorlds(status.worlds);
    if (before && status.uptime_s - before.uptime_s < RATE_WINDOW_S) return;
    showFigures(status, before);
    before = status;
  });

  /** This poll alone decides, so the banner is steady whatever the others meet. */
  function showHealth() {
    const isSilent = poll.isUnanswered() && !isAskingForToken();
    refuseChanges(isSilent);
    if (isSilent) {
      showProblem(`The daemon does not answer. What you see is from ${heardAt.toLocaleTimeString()}. Trying again…`);
    } else {
      const isOpen = openWorlds().includes(chosen.world);
      showProblem(isOpen ? "" : `The world ${chosen.world} is not open. Choose another, or wait for it.`);
    }
  }

  setInterval(showHealth, 100);
  showWorlds(first.worlds);
  watch(["world"], poll.hurry);
  return poll.hurry;
}
