// The list of clients, and the card of the chosen one.
import { get, messageOf, poll, send } from "./api.js";
import { find, formatBytes, formatCount, formatFigure, make, setPressed, setText, showFacts, syncRows } from "./dom.js";
import { choose, chosen, watch } from "./state.js";

/**
 * @typedef {object} Client
 * @property {string} id
 * @property {string} name
 * @property {string} address
 * @property {string | null} pawn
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
const byName = new Intl.Collator("en", { numeric: true });

/**
 * Those in the chosen world, by id.
 * @type {Map<string, Client>}
 */
export const latestClients = new Map();

/** @param {Client} client */
export const nameOf = (client) => client.name || `client ${client.id}`;

/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener hears of each fresh list */
export const onClients = (listener) => listeners.push(listener);

async function fetchClients() {
  /** @type {Client[]} */
  const clients = [];
  const { world } = chosen;
  for (let after = ""; after !== null;) {
    const page = await get(`clients?world=${encodeURIComponent(world)}&after=${after}`);
    clients.push(...page.clients);
    after = page.next;
  }
  if (world !== chosen.world) return;
  for (const client of clients) {
    const known = latestClients.get(client.id);
    const before = known && known.connected_s < client.connected_s ? known : { bytes_sent: 0, connected_s: 0 };
    client.sentPerS = (client.bytes_sent - before.bytes_sent) / Math.max(0.01, client.connected_s - before.connected_s);
  }
  latestClients.clear();
  clients
    .sort((a, b) => byName.compare(nameOf(a), nameOf(b)))
    .forEach((client) => latestClients.set(client.id, client));
  if (chosen.client && !latestClients.has(chosen.client)) choose({ client: null });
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
    make("span"),
    make("span"),
    make("span"),
  );
}

function showList() {
  const filter = find("client-filter", HTMLInputElement).value.trim().toLowerCase();
  const matching = [...latestClients.values()].filter(({ id, name, address }) =>
    `${name} ${id} ${address}`.toLowerCase().includes(filter),
  );
  syncRows(
    find("clients", HTMLElement),
    matching.slice(0, ROWS_MAX),
    (client) => client.id,
    createRow,
    (row, client) => {
      const cells = [
        nameOf(client),
        formatCount(client.rtt_ms),
        formatCount(client.held),
        (client.sentPerS / 1000).toFixed(1),
      ];
      cells.forEach((text, index) => setText(row.children[index], text));
      setPressed(row, chosen.client === client.id);
    },
  );
  const more =
    matching.length > ROWS_MAX ? `${formatCount(matching.length - ROWS_MAX)} more; filter to find them.` : "";
  setText(find("clients-note", HTMLElement), latestClients.size ? more : "Nobody is here. Try: troupe bots --count 20");
}

/** @param {Client} client */
function createCard(client) {
  const problem = make("p", { className: "error" });
  /** @param {string} verb @param {() => Promise<unknown>} act */
  const action = (verb, act) => {
    const onclick = () =>
      confirm(`${verb} ${nameOf(client)}?`) && act().catch((error) => setText(problem, messageOf(error)));
    return make("button", { className: "danger", onclick }, verb);
  };
  const showPawn = () => choose({ actor: latestClients.get(client.id)?.pawn ?? null });
  const buttons = make(
    "div",
    { className: "buttons" },
    make("button", { onclick: showPawn }, "Pawn"),
    action("Kick", () => send("DELETE", `clients/${client.id}`)),
    action("Ban", () => send("POST", "bans", { client: client.id })),
    make("button", { onclick: () => choose({ client: null }) }, "Close"),
  );
  return make("div", {}, make("h3", {}, nameOf(client)), make("dl", { className: "facts" }), buttons, problem);
}

function showCard() {
  const card = find("client", HTMLElement);
  const client = latestClients.get(chosen.client ?? "");
  card.hidden = !client;
  if (client && card.firstElementChild?.getAttribute("data-key") !== client.id) {
    requestAnimationFrame(() =>
      document.querySelector("#clients [aria-pressed=true]")?.scrollIntoView({ block: "nearest" }),
    );
  }
  syncRows(
    card,
    client ? [client] : [],
    ({ id }) => id,
    createCard,
    (content, shown) => {
      showFacts(/** @type {HTMLElement} */ (content.children[1]), [
        ["id", shown.id],
        ["address", shown.address],
        ["round trip", `${formatFigure(shown.rtt_ms)} ms`],
        ["loss", `${(shown.loss * 100).toFixed(1)}%`],
        [
          "budget used",
          `${formatCount((100 * shown.sentPerS) / shown.budget_per_s)}% of ${formatBytes(shown.budget_per_s)}/s`,
        ],
        ["holds", formatCount(shown.held)],
        ["deferred", formatCount(shown.deferred)],
      ]);
    },
  );
}

function show() {
  showList();
  showCard();
}

export function startClients() {
  watch(["world"], poll(1000, fetchClients));
  watch(["client"], show);
  find("client-filter", HTMLInputElement).oninput = showList;
}
