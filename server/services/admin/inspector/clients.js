// The list of clients, and the details of the chosen one.
import { get, nullIfGone, send } from "./api.js";
import { askToBan } from "./bans.js";
import { confirmChange } from "./dialog.js";
import { find, formatBytes, formatCount, formatFigure, make, setPressed, setText, showFacts, syncRows } from "./dom.js";
import { showNotice } from "./notice.js";
import { showPlayer } from "./players.js";
import { Poll } from "./poll.js";
import { choose, chosen, watch } from "./state.js";
import { openWorlds } from "./worlds.js";

/**
 * @typedef {object} Client
 * @property {string} id
 * @property {string} name
 * @property {string} address
 * @property {string} transport
 * @property {string | null} pawn
 * @property {string | null} controller
 * @property {import("./camera.js").Point} view
 * @property {number} connected_s
 * @property {number} rtt_ms
 * @property {number} loss
 * @property {number} budget_per_s
 * @property {number} bytes_sent
 * @property {number} held
 * @property {number} deferred
 * @property {number} sentPerS worked out here
 */

const ROWS_MAX = 200;
/** @type {Record<string, string>} */
const TRANSPORT_TAGS = { udp: "", websocket: "WS", webtransport: "WT" };
const byName = new Intl.Collator("en", { numeric: true });

/**
 * Those in the chosen world, by id.
 * @type {Map<string, Client>}
 */
export const latestClients = new Map();

/** @param {Client} client */
export const nameOf = (client) => client.name || `client ${client.id}`;

/**
 * The names of the players whose pawns and controllers these are.
 * @returns {Map<string | null, string>} by actor
 */
export const playerNames = () =>
  new Map(
    [...latestClients.values()].flatMap((client) => [client.pawn, client.controller].map((id) => [id, nameOf(client)])),
  );

/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener hears of each fresh list */
export const onClients = (listener) => listeners.push(listener);

async function fetchClients() {
  /** @type {Client[]} */
  const clients = [];
  const { world } = chosen;
  for (let after = ""; after !== null;) {
    const page = await get(`clients?world=${encodeURIComponent(world)}&after=${after}`).catch(nullIfGone);
    clients.push(...(page?.clients ?? []));
    after = page?.next ?? null;
  }
  if (world !== chosen.world) return;
  for (const client of clients) {
    const known = latestClients.get(client.id);
    const before = known && known.connected_s < client.connected_s ? known : { bytes_sent: 0, connected_s: 0 };
    client.sentPerS = (client.bytes_sent - before.bytes_sent) / Math.max(0.01, client.connected_s - before.connected_s);
  }
  const chosenBefore = latestClients.get(chosen.client ?? "");
  latestClients.clear();
  clients
    .sort((a, b) => byName.compare(nameOf(a), nameOf(b)))
    .forEach((client) => latestClients.set(client.id, client));
  if (chosen.client && !latestClients.has(chosen.client)) {
    showNotice(`${chosenBefore ? nameOf(chosenBefore) : `Client ${chosen.client}`} is no longer in ${world}.`);
    choose({ client: null });
  }
  show();
  for (const listener of listeners) listener();
}

/** @param {Client} client */
function createRow({ id }) {
  const onclick = () => choose({ client: chosen.client === id ? null : id });
  return make(
    "button",
    { className: "row", onclick },
    make("span", { className: "grow" }),
    make("small", { className: "tag" }),
    make("span"),
    make("span"),
    make("span"),
  );
}

function showList() {
  const filter = find("client-filter", HTMLInputElement).value.trim().toLowerCase();
  const matching = [...latestClients.values()].filter(({ id, name, address, transport }) =>
    `${name} ${id} ${address} ${transport}`.toLowerCase().includes(filter),
  );
  syncRows(
    find("clients", HTMLElement),
    matching.slice(0, ROWS_MAX),
    (client) => client.id,
    createRow,
    (row, client) => {
      const cells = [
        nameOf(client),
        TRANSPORT_TAGS[client.transport] ?? client.transport,
        formatCount(client.rtt_ms),
        formatCount(client.held),
        (client.sentPerS / 1000).toFixed(1),
      ];
      cells.forEach((text, index) => setText(row.children[index], text));
      setPressed(row, chosen.client === client.id);
    },
  );
  let note = matching.length > ROWS_MAX ? `${formatCount(matching.length - ROWS_MAX)} more; filter to find them.` : "";
  if (!matching.length)
    note = latestClients.size ? "No client matches." : "Nobody is here. Try: troupe bots --count 20";
  setText(find("clients-note", HTMLElement), note);
}

/** @param {Client} client */
function askToKick(client) {
  confirmChange({
    title: `Kick ${nameOf(client)}?`,
    note: "The player may come back with a new token.",
    verb: "Kick",
    fields: [{ name: "reason", label: "Reason, which the player is told" }],
    action: ({ reason }) => send("DELETE", `clients/${client.id}`, { reason: reason || null }),
  });
}

/** @param {Client} client */
function askToMove(client) {
  const others = openWorlds().filter((name) => name !== chosen.world);
  if (!others.length) return showNotice("No other world is open.");
  confirmChange({
    title: `Move ${nameOf(client)} to another world?`,
    verb: "Move",
    fields: [{ name: "world", label: "World", choices: others.map((name) => [name, name]) }],
    action: (values) => send("POST", `clients/${client.id}/move`, values),
  });
}

/** @param {Client} client */
function createDetails(client) {
  const latest = () => latestClients.get(client.id) ?? client;
  const close = make("button", { ariaLabel: "Close", onclick: () => choose({ client: null }) }, "×");
  const buttons = make(
    "div",
    { className: "buttons" },
    make("button", { onclick: () => choose({ actor: latest().pawn ?? latest().controller }) }, "Pawn"),
    make("button", { hidden: !showPlayer, onclick: () => showPlayer?.(client.id) }, "Data"),
    make("button", { onclick: () => askToMove(client) }, "Move"),
    make("button", { className: "danger", onclick: () => askToKick(client) }, "Kick"),
    make("button", { className: "danger", onclick: () => askToBan(latest(), nameOf(client)) }, "Ban"),
  );
  const heading = make("h3", {}, make("span", {}, nameOf(client)), close);
  return make("div", {}, heading, make("dl", { className: "facts" }), buttons);
}

function showDetails() {
  const panel = find("client", HTMLElement);
  const client = latestClients.get(chosen.client ?? "");
  panel.hidden = !client;
  if (client && panel.firstElementChild?.getAttribute("data-key") !== client.id) {
    requestAnimationFrame(() =>
      document.querySelector("#clients [aria-pressed=true]")?.scrollIntoView({ block: "nearest" }),
    );
  }
  syncRows(
    panel,
    client ? [client] : [],
    ({ id }) => id,
    createDetails,
    (content, shown) => {
      showFacts(/** @type {HTMLElement} */ (content.children[1]), [
        ["id", shown.id],
        ["address", shown.address],
        ["transport", shown.transport],
        ["round trip, loss", `${formatFigure(shown.rtt_ms)} ms, ${(shown.loss * 100).toFixed(1)}%`],
        [
          "budget used",
          `${formatCount((100 * shown.sentPerS) / shown.budget_per_s)}% of ${formatBytes(shown.budget_per_s)}/s`,
        ],
        ["holds, deferred", `${formatCount(shown.held)}, ${formatCount(shown.deferred)}`],
      ]);
    },
  );
}

function show() {
  showList();
  showDetails();
}

export function startClients() {
  const poll = new Poll(1000, [find("clients", HTMLElement), find("client", HTMLElement)], fetchClients);
  watch(["world"], () => {
    latestClients.clear();
    show();
    poll.hurry();
  });
  watch(["client"], show);
  find("client-filter", HTMLInputElement).oninput = showList;
}
