// The bar of the chosen world: the choice, its figures, and what can be done to it.
import { send } from "./api.js";
import { confirmChange } from "./dialog.js";
import { find, formatBytes, formatCount, make, setPressed, setText, showFacts, syncRows } from "./dom.js";
import { showError, showNotice } from "./notice.js";
import { isEngines } from "./schema.js";
import { choose, chosen, watch, worldPath } from "./state.js";

/**
 * @typedef {{name: string, paused: boolean, transient: boolean, clients: number, actors: number,
 *   time_s: number}} World
 */

/** @type {World[]} */
let worlds = [];

export const openWorlds = () => worlds.map(({ name }) => name);

const chosenWorld = () => worlds.find(({ name }) => name === chosen.world);

/** @param {string} name */
function labelOf(name) {
  const world = worlds.find((open) => open.name === name);
  if (!world) return `${name} (closed)`;
  return world.transient ? `${name} (transient)` : name;
}

/** @param {string} world */
const enterWorld = (world) => choose({ world, group: null, client: null, actor: null });

/**
 * A world that has closed stays chosen. Moving on by itself would aim the next click at another world.
 * @param {World[]} latest
 */
export function showWorlds(latest) {
  worlds = latest;
  const world = chosenWorld();
  const select = find("world", HTMLSelectElement);
  syncRows(
    select,
    world ? openWorlds() : [chosen.world, ...openWorlds()],
    (name) => name,
    (name) => make("option", { value: name }),
    (option, name) => setText(option, labelOf(name)),
  );
  if (select.value !== chosen.world) select.value = chosen.world;

  find("world-actions", HTMLFieldSetElement).disabled = !world;
  const title = world?.transient ? "A transient world is never saved" : "";
  Object.assign(find("save", HTMLButtonElement), { disabled: Boolean(world?.transient), title });
  const pause = find("pause", HTMLButtonElement);
  setText(pause, world?.paused ? "Resume" : "Pause");
  setPressed(pause, Boolean(world?.paused));
  const step = /** @type {HTMLButtonElement} */ (find("step", HTMLFormElement).elements[0]);
  Object.assign(step, { disabled: !world?.paused, title: world?.paused ? "" : "Pause the world first" });
  showFacts(find("world-summary", HTMLElement), [
    ["clients here", world ? formatCount(world.clients) : "–"],
    ["actors", world ? formatCount(world.actors) : "–"],
    ["game time", world ? `${world.time_s.toFixed(world.paused ? 3 : 0)} s` : "–"],
  ]);
}

/** @param {import("./schema.js").Schema} schema */
function askToSpawn(schema) {
  const path = worldPath();
  const classes = schema.classes
    .filter(({ name }, index) => schema.placed[index] && schema.isA(name, "tr_actor"))
    .sort((a, b) => Number(isEngines(a)) - Number(isEngines(b)) || a.name.localeCompare(b.name));
  confirmChange({
    title: `Spawn an actor in ${chosen.world}`,
    verb: "Spawn",
    fields: [
      { name: "class", label: "Class", choices: classes.map(({ name }) => [name, name]) },
      { name: "props", label: "Properties, as JSON", value: '{"location": {"x": 0, "y": 0, "z": 0}}' },
    ],
    async action(values) {
      const response = await send("POST", `${path}/actors`, { ...values, props: JSON.parse(values.props || "{}") });
      choose({ actor: (await response.json()).id });
    },
  });
}

function askToOpen() {
  confirmChange({
    title: "Open a world",
    verb: "Open",
    fields: [
      { name: "name", label: "Name", required: true },
      { name: "level", label: "Level file on the server, if not the daemon's own" },
      {
        name: "kind",
        label: "Kind",
        choices: [
          ["saved", "Saved"],
          ["transient", "Transient: never saved, and closed once it is empty"],
        ],
      },
    ],
    async action({ name, level, kind }) {
      const wanted = { name, level: level || null, transient: kind === "transient" };
      const opened = await (await send("POST", "worlds", wanted)).json();
      worlds = [...worlds.filter((world) => world.name !== name), opened];
      enterWorld(name);
    },
  });
}

function askToClose() {
  const path = worldPath();
  const fate = chosenWorld()?.transient ? "sent to a world that lasts" : "disconnected";
  confirmChange({
    title: `Close the world ${chosen.world}?`,
    note: `Its clients, ${formatCount(chosenWorld()?.clients ?? 0)} now, are ${fate}.`,
    verb: "Close it",
    action: () => send("DELETE", path),
  });
}

async function save() {
  const { world } = chosen;
  const { bytes } = await (await send("POST", `${worldPath()}/save`)).json();
  showNotice(`Saved ${world}: ${formatBytes(bytes)}.`);
}

/** @param {import("./schema.js").Schema} schema @param {() => void} refresh */
export function startWorlds(schema, refresh) {
  const act = (/** @type {string} */ verb, body = {}) =>
    send("POST", `${worldPath()}/${verb}`, body).then(refresh, showError);
  const select = find("world", HTMLSelectElement);
  select.onchange = () => enterWorld(select.value);
  watch(["world"], () => showWorlds(worlds));
  find("pause", HTMLElement).onclick = () => act(chosenWorld()?.paused ? "resume" : "pause");
  find("step", HTMLFormElement).onsubmit = (event) => {
    event.preventDefault();
    act("step", { ticks: find("step-ticks", HTMLInputElement).valueAsNumber });
  };
  find("spawn", HTMLElement).onclick = () => askToSpawn(schema);
  find("save", HTMLElement).onclick = () => save().catch(showError);
  find("open-world", HTMLElement).onclick = askToOpen;
  find("close-world", HTMLElement).onclick = askToClose;
}
