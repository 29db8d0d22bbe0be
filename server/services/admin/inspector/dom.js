// Building the page. Text only ever enters it as text nodes, so nothing that a player or a game names can be markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${kind.name} #${id}`);
  return element;
}

/**
 * Leaves equal text alone, so that a selection in it survives.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {Element} button @param {boolean} pressed */
export function setPressed(button, pressed) {
  button.setAttribute("aria-pressed", String(pressed));
}

/** A line for the cause of a failure, which a screen reader reads out. */
export function errorLine() {
  const line = make("p", { className: "error" });
  line.setAttribute("role", "alert");
  return line;
}

/** @param {string} colour */
export function swatch(colour) {
  const element = make("span", { className: "swatch" });
  element.style.background = colour;
  return element;
}

/**
 * Keeps one child for each item, in order. A row outlives a refresh, so a click or the focus on it is not lost.
 * @template Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => HTMLElement} create
 * @param {(row: HTMLElement, item: Item) => void} update
 */
export function syncRows(parent, items, keyOf, create, update) {
  const children = /** @type {HTMLElement[]} */ ([...parent.children]);
  const old = new Map(children.map((row) => [row.dataset.key, row]));
  const wanted = new Set(items.map(keyOf));
  for (const row of children) if (!wanted.has(row.dataset.key ?? "")) row.remove();
  items.forEach((item, index) => {
    const row = old.get(keyOf(item)) ?? create(item);
    row.dataset.key = keyOf(item);
    update(row, item);
    if (parent.children[index] !== row) parent.insertBefore(row, parent.children[index] ?? null);
  });
  if (parent.matches(".rows") && parent.firstElementChild instanceof HTMLButtonElement) keepOneTabStop(parent);
}

/**
 * A list is one stop for Tab, and the arrows, Home and End move within it: the "roving tabindex" pattern.
 * @param {HTMLElement} list
 */
function keepOneTabStop(list) {
  const rows = /** @type {HTMLElement[]} */ ([...list.children]);
  const stop = rows.find((row) => row === document.activeElement) ?? list.querySelector("[tabindex='0']") ?? rows[0];
  for (const row of rows) row.tabIndex = row === stop ? 0 : -1;
  list.onclick = () => keepOneTabStop(list);
  list.onkeydown = (event) => {
    const at = rows.indexOf(/** @type {HTMLElement} */ (event.target));
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: rows.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    rows[to]?.focus();
    keepOneTabStop(list);
  };
}

/** @typedef {[label: string, value: string, alarming?: boolean]} Fact */

/** @param {HTMLElement} list @param {Fact[]} facts */
export function showFacts(list, facts) {
  const create = (/** @type {Fact} */ [label]) => make("div", {}, make("dt", {}, label), make("dd"));
  syncRows(
    list,
    facts,
    ([label]) => label,
    create,
    (row, [, value, alarming]) => {
      setText(row.children[1], value);
      row.classList.toggle("alarming", Boolean(alarming));
    },
  );
}

/**
 * Sizes a canvas for its place and the screen, and clears it. Drawing is in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function freshContext(canvas) {
  const ratio = window.devicePixelRatio;
  const [width, height] = [Math.round(canvas.clientWidth * ratio), Math.round(canvas.clientHeight * ratio)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  return context;
}

/** @param {number} count */
export const formatCount = (count) => Math.round(count).toLocaleString("en");

/**
 * Three digits or so.
 * @param {number} value
 */
export const formatFigure = (value) => value.toFixed(value >= 100 || value === 0 ? 0 : value >= 10 ? 1 : 2);

/** @param {number} bytes */
export function formatBytes(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return power ? `${formatFigure(bytes / 1000 ** power)} ${" kMG"[power]}B` : `${Math.round(bytes)} B`;
}

/**
 * The least of 1, 2, 5, 10, 20, ... that is not below it.
 * @param {number} value
 */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}
