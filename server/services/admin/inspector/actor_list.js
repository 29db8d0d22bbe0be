// Finding an actor: the search box, and the list of those that match it or the chosen group.
import { get, nullIfGone } from "./api.js";
import { latestClients, nameOf, playerNames } from "./clients.js";
import { find, formatCount, make, setText, swatch, syncRows } from "./dom.js";
import { Poll } from "./poll.js";
import { choose, chosen, watch, worldPath } from "./state.js";

/** @typedef {{mark: import("./snapshot.js").Mark, className: string, name: string}} Entry */

const PAGE = 200;
const REFRESH_MS = 400;

const isWanted = () => !chosen.actor && Boolean(chosen.group || chosen.search);

/** @param {Entry} entry @param {string} search in lower case */
const isExact = ({ mark, name }, search) => mark.id === search || name.toLowerCase() === search;

class ActorList {
  /** @param {import("./schema.js").Schema} schema @param {import("./map.js").WorldMap} map */
  constructor(schema, map) {
    this.schema = schema;
    this.map = map;
    this.panel = find("actor-list", HTMLElement);
    this.rows = find("actors", HTMLElement);
    /** @type {Map<string, string> | null} by id; null until they have come */
    this.names = null;
    this.limit = PAGE;
    /** @type {Entry[]} */
    this.entries = [];
  }

  async fetchNames() {
    const { world } = chosen;
    if (!isWanted()) return;
    const answer = await get(`${worldPath()}/names`).catch(nullIfGone);
    if (world !== chosen.world) return;
    this.names = new Map(answer?.actors.map((/** @type {{id: string, name: string}} */ { id, name }) => [id, name]));
    this.show();
  }

  /** A search looks through all actors, whatever group is chosen. An exact match comes first. */
  findEntries() {
    const [players, search] = [playerNames(), chosen.search.toLowerCase()];
    const entries = (search ? [...this.map.marks.byId.values()] : this.map.membersOfGroup()).map((mark) => ({
      mark,
      className: this.schema.classes[mark.classIndex].name,
      name: this.names?.get(mark.id) ?? players.get(mark.id) ?? "",
    }));
    if (!search) return entries;
    return entries
      .filter(({ mark, className, name }) => `${name} ${className} ${mark.id}`.toLowerCase().includes(search))
      .sort((a, b) => Number(isExact(b, search)) - Number(isExact(a, search)));
  }

  /** @param {Entry} entry */
  createRow({ mark, className }) {
    return make(
      "button",
      { className: "row", title: className, onclick: () => choose({ actor: mark.id }) },
      swatch(this.schema.colourOf(className)),
      make("span", { className: "grow" }),
      make("small", { className: "tag" }),
      make("span", {}, mark.id),
    );
  }

  describe() {
    const { length } = this.entries;
    const client = latestClients.get(chosen.client ?? "");
    if (!isWanted()) return ["No actor chosen", "Search, pick one on the map, or pick a class to list its actors."];
    const title = chosen.search ? `“${chosen.search}”` : (chosen.group ?? "");
    if (!length) return [title, this.names ? "No actor matches." : ""];
    const held = this.entries.filter(({ mark }) => mark.held).length;
    const count = `${formatCount(length)} actor${length === 1 ? "" : "s"}`;
    return [title, client ? `${count}, of which ${nameOf(client)} holds ${formatCount(held)}.` : `${count}.`];
  }

  show() {
    this.panel.hidden = Boolean(chosen.actor);
    if (chosen.actor) return this.map.highlight([]);
    this.entries = isWanted() ? this.findEntries() : [];
    const shown = this.entries.slice(0, this.limit);
    this.describe().forEach((text, index) => setText(this.panel.children[index], text));
    syncRows(
      this.rows,
      shown,
      ({ mark }) => mark.id,
      (entry) => this.createRow(entry),
      (row, { mark, className, name }) => {
        const isLacking = chosen.client !== null && !mark.held;
        setText(row.children[1], name ? `${name} · ${className}` : className);
        setText(row.children[2], isLacking ? "not held" : "");
        row.classList.toggle("lacking", isLacking);
      },
    );
    find("more-actors", HTMLElement).hidden = this.entries.length <= this.limit;
    this.map.highlight(chosen.search ? shown.map(({ mark }) => mark) : []);
  }
}

/** @param {ActorList} list */
function startSearchBox(list) {
  const box = find("search", HTMLInputElement);
  box.oninput = () => choose({ search: box.value.trim(), actor: null });
  watch(["search"], () => chosen.search === box.value.trim() || (box.value = chosen.search));
  box.onkeydown = async (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    choose({ actor: null });
    await list.fetchNames().catch(() => {}); // what was typed a moment ago may not have been matched against names yet
    if (event.key === "Enter" && list.entries.length) choose({ actor: list.entries[0].mark.id });
    else list.rows.querySelector("button")?.focus();
  };
  document.addEventListener("keydown", (event) => {
    const isTyping = /** @type {HTMLElement} */ (event.target).matches("input, textarea, select, dialog *");
    if (event.key !== "/" || isTyping) return;
    event.preventDefault();
    box.focus();
    box.select();
  });
}

/** @param {import("./schema.js").Schema} schema @param {import("./map.js").WorldMap} map */
export function startActorList(schema, map) {
  const list = new ActorList(schema, map);
  const poll = new Poll(2000, [list.panel], () => list.fetchNames());
  watch(["world"], () => (list.names = null));
  watch(["world", "group", "search"], () => (list.limit = PAGE));
  watch(["world", "group", "search", "actor"], () => {
    const wasHidden = list.panel.hidden;
    list.show();
    poll.hurry();
    const hasLostFocus = document.activeElement?.matches("body, #actor, #actor *");
    if (wasHidden && !list.panel.hidden && hasLostFocus) {
      /** @type {HTMLElement} */ (list.rows.querySelector("[tabindex='0']") ?? find("search", HTMLElement)).focus();
    }
  });
  setInterval(() => list.show(), REFRESH_MS);
  find("more-actors", HTMLElement).onclick = () => {
    list.limit += PAGE;
    list.show();
  };
  startSearchBox(list);
  list.show();
}
