// One property of the chosen actor.
//
// A control follows the server until it is edited. It then holds a draft, which only Enter or Apply writes, and only
// Escape or Revert drops. Just the edited members of a vector are written, so the others never go back to old values.
import { messageOf, send } from "./api.js";
import { errorLine, make, setText } from "./dom.js";
import { inputsFor, layOut, partOf, pathOf } from "./editors.js";
import { choose, chosen } from "./state.js";

/** @typedef {import("./editors.js").Input} Input */

const LIVE_TEXT_MAX = 60;

/** @param {{name: string, meta: Record<string, string>}} member @param {string} type */
export const tipOf = (member, type) => [`${member.name}: ${type}`, member.meta.ToolTip ?? ""].join("\n").trim();

export class PropertyField {
  /**
   * @param {string} actorPath
   * @param {import("./schema.js").Property} property
   * @param {import("./schema.js").Schema} schema
   * @param {() => void} onWritten
   */
  constructor(actorPath, property, schema, onWritten) {
    this.actorPath = actorPath;
    this.name = property.name;
    this.onWritten = onWritten;
    this.inputs = inputsFor(property.type, schema);
    /** @type {Map<Input, symbol>} each edit makes a new symbol, so that a write drops only the draft that it sent */
    this.drafts = new Map();
    /** @type {unknown} */
    this.value = undefined;

    const label = make("button", { className: "name", title: tipOf(property, property.type) }, property.name);
    label.classList.toggle("replicated", property.flags.includes("replicated"));
    label.onclick = () => choose({ property: chosen.property === this.name ? null : this.name });
    this.label = label;
    this.live = make("span", { className: "note grow" });
    const apply = make("button", { className: "primary", onclick: () => this.write() }, "Apply");
    const revert = make("button", { onclick: () => this.revert() }, "Revert");
    this.draftBar = make("div", { className: "draft-bar", hidden: true }, this.live, apply, revert);
    this.problem = errorLine();
    const editor = layOut(this.inputs, this.name);
    this.element = make("div", { className: "field" }, label, editor, this.draftBar, this.problem);
    this.element.dataset.property = this.name;

    for (const input of this.inputs) {
      input.control.disabled = property.flags.includes("read_only");
      input.control.oninput = input.control.onchange = (event) => this.onEdit(input, event);
    }
    this.element.onkeydown = (event) => this.onKey(event);
  }

  /** @param {Input} input @param {Event} event */
  onEdit(input, event) {
    // A text control also raises "change" as it loses the focus, which is no edit.
    if (event.type === "change" && !(input.control instanceof HTMLSelectElement)) return;
    this.drafts.set(input, Symbol());
    setText(this.problem, "");
    this.draw();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (!this.drafts.size || event.isComposing) return;
    const isEnter = event.key === "Enter" && !event.shiftKey && !(event.target instanceof HTMLButtonElement);
    if (!isEnter && event.key !== "Escape") return;
    event.preventDefault();
    event.stopPropagation();
    if (isEnter) this.write();
    else this.revert();
  }

  revert() {
    this.drafts.clear();
    setText(this.problem, "");
    this.draw();
  }

  async write() {
    const sent = [...this.drafts];
    try {
      const props = Object.fromEntries(sent.map(([input]) => [pathOf(input, this.name), input.read()]));
      await send("PATCH", this.actorPath, { props });
      for (const [input, draft] of sent) if (this.drafts.get(input) === draft) this.drafts.delete(input);
      setText(this.problem, "");
      this.onWritten();
    } catch (error) {
      setText(this.problem, messageOf(error));
    }
  }

  /** @param {Record<string, unknown>} props */
  show(props) {
    this.value = props[this.name];
    this.draw();
  }

  draw() {
    for (const input of this.inputs) {
      input.control.classList.toggle("draft", this.drafts.has(input));
      if (!this.drafts.has(input)) input.show(partOf(input, this.value));
    }
    if (!this.drafts.size && this.draftBar.contains(document.activeElement)) this.inputs[0].control.focus();
    this.draftBar.hidden = !this.drafts.size;
    const live = [...this.drafts.keys()].map((input) => JSON.stringify(partOf(input, this.value))).join(", ");
    setText(this.live, `now ${live.slice(0, LIVE_TEXT_MAX)}`);
    this.label.tabIndex = chosen.client ? 0 : -1; // it narrows Explain, which needs a client
    this.element.classList.toggle("explained", chosen.client !== null && chosen.property === this.name);
  }
}
