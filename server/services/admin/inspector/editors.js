// A control for a value of any reflected type. The daemon checks values, so these only have to read them.
import { make } from "./dom.js";
import { choose } from "./state.js";

/**
 * @typedef {import("./schema.js").Schema} Schema
 *
 * @typedef {object} Input one control, for a value or a member of it
 * @property {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} control
 * @property {string | null} member
 * @property {(value: any) => void} show
 * @property {() => unknown} read
 * @property {HTMLElement} [button] goes beside it
 */

const NUMBER = /^(u?int\d+|float|double)$/;
const TEXT = /^(string|name|text)$/;

/**
 * A selection survives, so that typing over a value that keeps changing replaces all of it.
 * @param {HTMLInputElement | HTMLTextAreaElement} control
 * @param {string} text
 */
function replaceText(control, text) {
  if (control.value === text) return;
  const { selectionStart: start, selectionEnd: end, value: before } = control;
  control.value = text;
  if (control !== document.activeElement) return;
  const follow = (/** @type {number | null} */ at) => (at === before.length ? text.length : at);
  control.setSelectionRange(follow(start), follow(end));
}

/** @returns {Input} */
function boolInput() {
  const control = make("input", { type: "checkbox" });
  return { control, member: null, show: (value) => (control.checked = value), read: () => control.checked };
}

/** @param {string[]} names @returns {Input} */
function enumInput(names) {
  const control = make("select", {}, ...names.map((name) => make("option", {}, name)));
  /** @param {string | number} value a number if it is none of the entries */
  function show(value) {
    if (![...control.options].some((option) => option.value === String(value))) control.add(new Option(String(value)));
    if (control.value !== String(value)) control.value = String(value);
  }
  return { control, member: null, show, read: () => control.value };
}

/** @param {(value: any) => string} print @param {(text: string) => unknown} parse @returns {Input} */
function lineInput(print, parse) {
  const control = make("input", { spellcheck: false, autocomplete: "off" });
  return {
    control,
    member: null,
    show: (value) => replaceText(control, print(value)),
    read: () => parse(control.value),
  };
}

/** @param {number | string} value */
const printNumber = (value) =>
  String(typeof value === "number" && Math.abs(value) >= 1 ? Number(value.toFixed(3)) : value);

/** What JavaScript cannot hold exactly goes as text, for the daemon to read or refuse. */
const numberInput = () =>
  lineInput(printNumber, (text) => (text.trim() && Math.abs(Number(text)) < 2 ** 53 ? Number(text) : text.trim()));

/** A class, or an actor's id. */
const optionalInput = () =>
  lineInput(
    (value) => value ?? "",
    (text) => text.trim() || null,
  );

/** @returns {Input} */
function referenceInput() {
  const input = optionalInput();
  const button = make("button", { type: "button", className: "link", hidden: true }, "open");
  /** @param {string | null} actor */
  function show(actor) {
    input.show(actor);
    Object.assign(button, { hidden: !actor, onclick: () => choose({ actor }) });
  }
  return { ...input, show, button };
}

/** @returns {Input} */
function jsonInput() {
  const control = make("textarea", { rows: 1, spellcheck: false, placeholder: "JSON" });
  /** @param {unknown} value */
  function show(value) {
    replaceText(control, JSON.stringify(value));
    control.rows = Math.min(4, Math.ceil(control.value.length / 22));
  }
  return { control, member: null, show, read: () => JSON.parse(control.value) };
}

/**
 * One, but for a vector, a rotation or a colour, whose numbers stand side by side.
 * @param {string} type its spelling
 * @param {Schema} schema
 * @returns {Input[]}
 */
export function inputsFor(type, schema) {
  const entries = schema.enums.get(type)?.entries;
  const members = schema.structs.get(type)?.properties;
  if (type === "bool") return [boolInput()];
  if (entries) return [enumInput(entries.map((entry) => entry.name))];
  if (NUMBER.test(type)) return [numberInput()];
  if (TEXT.test(type)) return [lineInput(String, String)];
  if (/^ref<\w+>$/.test(type)) return [referenceInput()];
  if (/^class<\w+>$/.test(type)) return [optionalInput()];
  if (members?.length && members.length <= 4 && members.every((member) => NUMBER.test(member.type))) {
    return members.map(({ name }) => ({ ...numberInput(), member: name }));
  }
  return [jsonInput()];
}

/** @param {Input} input @param {string} name */
export const pathOf = ({ member }, name) => (member ? `${name}.${member}` : name);

/** @param {Input} input @param {any} whole */
export const partOf = ({ member }, whole) => (member ? whole[member] : whole);

/** @param {Input[]} inputs */
export const readWhole = (inputs) =>
  inputs[0].member ? Object.fromEntries(inputs.map((input) => [input.member, input.read()])) : inputs[0].read();

/** @param {Input[]} inputs @param {string} name */
export function layOut(inputs, name) {
  for (const input of inputs)
    Object.assign(input.control, { ariaLabel: pathOf(input, name), title: input.member ?? "" });
  const elements = inputs.flatMap(({ control, button }) => (button ? [control, button] : [control]));
  return make("div", { className: "editor" }, ...elements);
}
