// Stored players, online or not: finding one, and editing, exporting or erasing its data.
import { get, messageOf, nullIfGone, send } from "./api.js";
import { confirmChange } from "./dialog.js";
import { errorLine, find, make, setPressed, setText, syncRows } from "./dom.js";
import { Poll } from "./poll.js";
import { PropertyField } from "./property_field.js";
import { isEngines } from "./schema.js";

/**
 * @typedef {import("./schema.js").Schema} Schema
 * @typedef {{client: string, name: string, world: string | null}} Listed
 * @typedef {Listed & {class: string, props: Record<string, unknown>, problem?: string}} Player
 */

const ROWS_MAX = 50;

/** @type {((client: string) => void) | null} null for a game without player data */
export let showPlayer = null;

/** @param {Listed} player */
const whoOf = ({ name, client }) => (name ? `${name} (${client})` : client);

/**
 * The daemon's own text, so that no number is rounded on the way.
 * @param {string} client
 */
async function download(client) {
  const href = URL.createObjectURL(await (await send("GET", `players/${client}`)).blob());
  make("a", { href, download: `player-${client}.json` }).click();
  URL.revokeObjectURL(href);
}

/** It keeps the player that it was made for, so that nothing in it can write to another. */
class Sheet {
  /** @param {Player} player @param {Schema} schema @param {() => void} refresh */
  constructor(player, schema, refresh) {
    const path = `players/${player.client}`;
    this.fits = !player.problem;
    this.place = make("p", { className: "note" });
    this.problem = errorLine();
    const kept = (this.fits ? schema.lineage(player.class) : [])
      .filter((cls) => !isEngines(cls))
      .flatMap((cls) => cls.properties)
      .filter(({ name }) => name in player.props);
    this.fields = kept.map((property) => new PropertyField(path, property, schema, refresh));

    const save = make("button", {}, "Export");
    save.onclick = () => download(player.client).catch((error) => setText(this.problem, messageOf(error)));
    const erase = make("button", { className: "danger" }, "Erase…");
    erase.onclick = () =>
      confirmChange({
        title: `Erase ${whoOf(player)}?`,
        note: "The player is logged out, and its data is deleted for good.",
        verb: "Erase",
        action: () => send("DELETE", path).then(refresh),
      });
    this.elements = [
      make("h3", {}, whoOf(player)),
      this.place,
      make("p", { className: "error" }, player.problem ?? ""),
      ...this.fields.map((field) => field.element),
      make("div", { className: "buttons" }, save, erase),
      this.problem,
    ];
  }

  /** @param {Player} player */
  show(player) {
    setText(this.place, player.world ? `In the world ${player.world}` : "Not in this daemon");
    for (const field of this.fields) field.show(player.props);
  }
}

/**
 * Digits may be a name as well as an id.
 * @param {string} text
 * @returns {Promise<{players: Listed[], next: unknown}>}
 */
async function search(text) {
  const page = await get(`players?limit=${ROWS_MAX}&name=${encodeURIComponent(text)}`);
  const isId = /^\d+$/.test(text) && BigInt(text) < 2n ** 64n;
  const byId = isId ? await get(`players/${text}`).catch(nullIfGone) : null;
  if (byId && byId.name !== text) page.players.unshift(byId);
  return page;
}

/** @param {Schema} schema */
export function startPlayers(schema) {
  const [dialog, rows] = [find("players", HTMLDialogElement), find("player-rows", HTMLElement)];
  const [filter, panel] = [find("player-filter", HTMLInputElement), find("player", HTMLElement)];
  const [note, failure] = [find("players-note", HTMLElement), find("players-problem", HTMLElement)];
  /** @type {string | null} */
  let wanted = null;
  /** @type {Sheet | null} */
  let sheet = null;

  /** @param {string | null} client */
  function choosePlayer(client) {
    [wanted, sheet] = [client, null];
    panel.replaceChildren();
    poll.hurry();
  }

  /** @param {Listed} player */
  function createRow({ client }) {
    const parts = [make("span", { className: "grow" }), make("span")];
    return make("button", { className: "row", onclick: () => choosePlayer(client) }, ...parts);
  }

  /** @param {HTMLElement} row @param {Listed} player */
  function showRow(row, player) {
    setText(row.children[0], whoOf(player));
    setText(row.children[1], player.world ?? "");
    setPressed(row, player.client === wanted);
  }

  async function showList() {
    const text = filter.value.trim();
    const { players, next } = await search(text);
    if (filter.value.trim() !== text) return;
    syncRows(rows, players, ({ client }) => client, createRow, showRow);
    const none = text ? "No stored player has that id or that whole name." : "No player is stored yet.";
    setText(note, next ? "There are more; search to find one." : players.length ? "" : none);
  }

  async function showSheet() {
    const client = wanted;
    /** @type {Player | null} */
    const player = client && (await get(`players/${client}`).catch(nullIfGone));
    if (!client || wanted !== client) return;
    if (!player) {
      sheet = null;
      panel.replaceChildren(make("p", { className: "note" }, `Nothing is stored for ${client}.`));
      return;
    }
    if (!sheet || sheet.fits === Boolean(player.problem)) {
      sheet = new Sheet(player, schema, poll.hurry);
      panel.replaceChildren(...sheet.elements);
    }
    sheet.show(player);
  }

  const poll = new Poll(1000, [rows, panel], async () => {
    try {
      if (dialog.open) await Promise.all([showList(), showSheet()]);
      setText(failure, "");
    } catch (error) {
      setText(failure, messageOf(error));
      throw error;
    }
  });

  /** @param {string | null} client */
  function open(client) {
    rows.replaceChildren();
    filter.value = client ?? "";
    dialog.showModal();
    filter.focus();
    choosePlayer(client);
  }

  showPlayer = open;
  filter.oninput = poll.hurry;
  find("close-players", HTMLElement).onclick = () => dialog.close();
  Object.assign(find("show-players", HTMLElement), { hidden: false, onclick: () => open(null) });
}
