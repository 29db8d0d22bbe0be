// The list of classes or states: the map's key, and a way to single one out.
import { find, formatCount, make, setPressed, setText, swatch, syncRows } from "./dom.js";
import { choose, chosen } from "./state.js";

/** @typedef {import("./snapshot.js").Group} Group */

/** @param {Group} group */
function createRow({ name, colour }) {
  const onclick = () => choose({ group: chosen.group === name ? null : name, actor: null });
  return make(
    "button",
    { className: "row", onclick },
    swatch(colour),
    make("span", { className: "grow" }, name),
    make("span"),
  );
}

/** @param {Group[]} groups */
export function showLegend(groups) {
  const onMapFirst = [...groups].sort((a, b) => Number(a.placed.length === 0) - Number(b.placed.length === 0));
  const rows = chosen.colouring === "class" ? onMapFirst : groups;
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
