// The list of classes or states: the map's key, and a way to single one out.
import { find, formatCount, make, setPressed, setText, swatch, syncRows } from "./dom.js";
import { choose, chosen, watch } from "./state.js";

/** @typedef {import("./snapshot.js").Group} Group */

/** @param {Group} group */
function createRow({ name, colour }) {
  const onclick = () => choose({ group: chosen.group === name ? null : name, search: "", actor: null });
  return make(
    "button",
    { className: "row", onclick },
    swatch(colour),
    make("span", { className: "grow" }, name),
    make("span"),
  );
}

/**
 * A class keeps its row once it has had one, and a new class goes last, so that no row moves under the pointer.
 * @type {Map<string, Group>}
 */
const classRows = new Map();
watch(["world"], () => classRows.clear());

/** @param {Group[]} groups */
function updateClassRows(groups) {
  for (const [name, group] of classRows) classRows.set(name, { ...group, placed: [], count: 0, held: 0 });
  const onMapFirst = [...groups].sort((a, b) => Number(a.placed.length === 0) - Number(b.placed.length === 0));
  for (const group of onMapFirst) classRows.set(group.name, group);
  return [...classRows.values()];
}

/** @param {Group[]} groups */
export function showLegend(groups) {
  const rows = chosen.colouring === "class" ? updateClassRows(groups) : groups;
  syncRows(
    find("legend", HTMLElement),
    rows,
    (group) => group.name,
    createRow,
    (row, { name, count, held }) => {
      setText(row.children[2], chosen.client ? `${formatCount(held)} of ${formatCount(count)}` : formatCount(count));
      setPressed(row, chosen.group === name);
    },
  );
  for (const button of find("colouring", HTMLElement).querySelectorAll("button")) {
    setPressed(button, button.value === chosen.colouring);
    button.onclick = () => choose({ colouring: button.value === "state" ? "state" : "class", group: null });
  }
}
