// A control for a value of any reflected type. The daemon checks values, so these only have to read them.
import { make } from "./dom.js";
import { choose } from "./state.js";

/**
 * @typedef {import("./schema.js").Schema} Schema
 * @typedef {{controls: HTMLElement[], show: (value: any) => void, read: () => unknown}} Editor
 */

const NUMBER = /^(u?int\d+|float|double)$/;
const TEXT = /^(string|name|text)$/;

/** @returns {Editor} */
function boolEditor() {
  const box = make("input", { type: "checkbox" });
  return { controls: [box], show: (value) => (box.checked = value), read: () => box.checked };
}

/** @param {string[]} names @returns {Editor} */
function enumEditor(names) {
  const select = make("select", {}, ...names.map((name) => make("option", {}, name)));
  return { controls: [select], show: (value) => (select.value = value), read: () => select.value };
}

/** @param {(value: any) => string} print @param {(text: string) => unknown} parse @returns {Editor} */
function lineEditor(print, parse) {
  const input = make("input", { spellcheck: false });
  let [shown, shownText] = [/** @type {unknown} */ (undefined), /** @type {string | null} */ (null)];
  return {
    controls: [input],
    show(value) {
      [shown, shownText] = [value, print(value)];
      input.value = shownText;
    },
    read: () => (input.value === shownText ? shown : parse(input.value)), // what was not edited keeps all its digits
  };
}

/** What JavaScript cannot hold exactly goes as text, for the daemon to read or refuse. */
function numberEditor() {
  const print = (/** @type {number | string} */ value) =>
    String(typeof value === "number" && Math.abs(value) >= 1 ? Number(value.toFixed(3)) : value);
  return lineEditor(print, (text) => (text.trim() && Math.abs(Number(text)) < 2 ** 53 ? Number(text) : text.trim()));
}

/** A class, or an actor's id. */
const optionalEditor = () =>
  lineEditor(
    (value) => value ?? "",
    (text) => text.trim() || null,
  );

/** @returns {Editor} */
function referenceEditor() {
  const { controls, show, read } = optionalEditor();
  const follow = make("button", { type: "button", className: "link", hidden: true }, "open");
  follow.onclick = () => choose({ actor: String(read()) });
  return {
    controls: [...controls, follow],
    show(value) {
      show(value);
      follow.hidden = !value;
    },
    read,
  };
}

/**
 * A vector, a rotation or a colour: a few numbers side by side.
 * @param {string[]} names
 * @returns {Editor}
 */
function numbersEditor(names) {
  const parts = names.map((name) => ({ name, ...numberEditor() }));
  for (const { name, controls } of parts) controls[0].title = name;
  return {
    controls: parts.flatMap((part) => part.controls),
    show: (value) => parts.forEach((part) => part.show(value[part.name])),
    read: () => Object.fromEntries(parts.map((part) => [part.name, part.read()])),
  };
}

/** @returns {Editor} */
function jsonEditor() {
  const area = make("textarea", { rows: 1, spellcheck: false, placeholder: "JSON" });
  return {
    controls: [area],
    show(value) {
      const text = JSON.stringify(value);
      if (area.value !== text) Object.assign(area, { value: text, rows: Math.min(4, Math.ceil(text.length / 26)) });
    },
    read: () => JSON.parse(area.value),
  };
}

/** @param {string} type its spelling @param {Schema} schema @returns {Editor} */
export function editorFor(type, schema) {
  const entries = schema.enums.get(type)?.entries;
  const members = schema.structs.get(type)?.properties;
  if (type === "bool") return boolEditor();
  if (entries) return enumEditor(entries.map((entry) => entry.name));
  if (NUMBER.test(type)) return numberEditor();
  if (TEXT.test(type)) return lineEditor(String, String);
  if (/^ref<\w+>$/.test(type)) return referenceEditor();
  if (/^class<\w+>$/.test(type)) return optionalEditor();
  if (members && members.length <= 4 && members.every((member) => NUMBER.test(member.type))) {
    return numbersEditor(members.map((member) => member.name));
  }
  return jsonEditor();
}
