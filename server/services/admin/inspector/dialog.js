// A question that must be answered before a change is made. It stays open, with the cause, if the change is refused.
import { messageOf } from "./api.js";
import { errorLine, make, setText } from "./dom.js";
import { showError } from "./notice.js";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {[value: string, text: string][]} [choices] without them, it takes text
 * @property {string} [value]
 * @property {boolean} [required]
 *
 * @typedef {object} Question
 * @property {string} title
 * @property {string} verb on the button
 * @property {string} [note]
 * @property {Field[]} [fields]
 * @property {(values: Record<string, string>) => Promise<unknown>} action
 */

/** @param {Field} field */
function createField({ name, label, choices, value, required = false }) {
  const control = choices
    ? make("select", { name }, ...choices.map(([choice, text]) => make("option", { value: choice }, text)))
    : make("input", { name, required, autocomplete: "off", spellcheck: false });
  if (value !== undefined) control.value = value;
  return make("label", {}, label, control);
}

/**
 * The focus starts on the first field, or else on Cancel, so that a key which is held down confirms nothing.
 * @param {Question} question
 */
export function confirmChange({ title, verb, note = "", fields = [], action }) {
  const problem = errorLine();
  const accept = make("button", { className: "primary" }, verb);
  const cancel = make("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = make(
    "form",
    {},
    make("h2", {}, title),
    make("p", { className: "note" }, note),
    ...fields.map(createField),
    problem,
    make("div", { className: "buttons" }, cancel, accept),
  );
  /** @type {HTMLDialogElement} */
  const dialog = make("dialog", { className: "question", ariaLabel: title }, form);
  dialog.onclose = () => dialog.remove();
  let isSending = false;
  form.onkeydown = (event) => {
    if (event.key === "Enter" && event.repeat) event.preventDefault();
  };
  form.oninput = () => setText(problem, "");
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (isSending) return;
    isSending = true;
    try {
      await action(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()])));
      dialog.close();
    } catch (error) {
      setText(problem, messageOf(error));
      if (!dialog.open) showError(error);
    }
    isSending = false;
  };
  document.body.append(dialog);
  dialog.showModal();
}
