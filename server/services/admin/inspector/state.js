// What the person has chosen. The panels share nothing else but the latest list of clients.

/**
 * @typedef {object} Choices
 * @property {string} world
 * @property {"class" | "state"} colouring
 * @property {string | null} group a class or a state, singled out on the map
 * @property {string} search what to look for among the actors
 * @property {string | null} client
 * @property {string | null} actor or a component
 * @property {string | null} property the one to explain
 */

/** @type {Choices} */
export const chosen = {
  world: "",
  colouring: "class",
  group: null,
  search: "",
  client: null,
  actor: null,
  property: null,
};

/** @type {{keys: (keyof Choices)[], listener: () => void}[]} */
const watchers = [];

/** @param {(keyof Choices)[]} keys @param {() => void} listener */
export function watch(keys, listener) {
  watchers.push({ keys, listener });
}

/** @param {Partial<Choices>} changes */
export function choose(changes) {
  const before = { ...chosen };
  Object.assign(chosen, changes);
  if (chosen.actor !== before.actor && !("property" in changes)) chosen.property = null;
  const due = watchers.filter(({ keys }) => keys.some((key) => chosen[key] !== before[key]));
  for (const { listener } of due) listener();
}

export const worldPath = () => `worlds/${encodeURIComponent(chosen.world)}`;
