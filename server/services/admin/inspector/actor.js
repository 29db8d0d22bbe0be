// The panel of the chosen actor: its properties to read and edit, its functions to call, and its components.
import { get, messageOf, nullIfGone, send } from "./api.js";
import { latestClients, nameOf } from "./clients.js";
import { confirmChange } from "./dialog.js";
import { find, make, setText, swatch, syncRows } from "./dom.js";
import { inputsFor, layOut, partOf, readWhole } from "./editors.js";
import { linkActorByName } from "./link.js";
import { Poll } from "./poll.js";
import { PropertyField, tipOf } from "./property_field.js";
import { isEngines } from "./schema.js";
import { choose, chosen, watch, worldPath } from "./state.js";

/**
 * @typedef {import("./schema.js").Schema} Schema
 * @typedef {import("./schema.js").Property} Property
 * @typedef {import("./schema.js").Method} Method
 * @typedef {{id: string, class: string, name?: string, props: Record<string, any>, components?: Actor[]}} Actor
 */

const FUNCTION_KINDS = ["server", "client", "multicast"];

/** @param {string} id */
const pathOf = (id) => `${worldPath()}/actors/${encodeURIComponent(id)}`;

/** @param {Method} method @param {{result: unknown, out: object}} outcome */
function describeOutcome(method, { result, out }) {
  if (method.flags.includes("client") || method.flags.includes("multicast")) return "sent";
  const parts = [method.result ? JSON.stringify(result) : "", Object.keys(out).length ? JSON.stringify(out) : ""];
  return parts.join(" ").trim() || "done";
}

/** @param {Property} param @param {Schema} schema */
function argumentField(param, schema) {
  const inputs = inputsFor(param.type, schema);
  if ("default" in param) for (const input of inputs) input.show(partOf(input, param.default));
  const label = make("span", { className: "name", title: param.type }, param.name);
  const element = make("div", { className: "field" }, label, layOut(inputs, param.name));
  return { name: param.name, inputs, element };
}

/**
 * Events are for the engine to raise, so they are left out, with the overrides of them.
 * @param {import("./schema.js").Class[]} classes
 */
const callable = (classes) =>
  classes
    .flatMap((cls) => cls.functions)
    .filter(({ flags, meta }) => !("Override" in meta) && !flags.includes("event") && !flags.includes("wildcards"));

/** @param {string} title @param {string} note @param {boolean} open @param {HTMLElement[]} rows */
function section(title, note, open, rows) {
  const summary = make("summary", {}, title, make("span", { className: "note" }, note));
  return make("details", { open, hidden: rows.length === 0 }, summary, ...rows);
}

/** @param {string} title @param {...HTMLElement} rest */
function heading(title, ...rest) {
  const close = make(
    "button",
    { ariaLabel: "Close", title: "Close (Escape)", onclick: () => choose({ actor: null }) },
    "×",
  );
  return make("h2", {}, make("span", { className: "title grow" }, title), ...rest, close);
}

/** It keeps the path that it was made for, so that nothing in it can write to another actor or world. */
class Sheet {
  /** @param {Actor} actor @param {Schema} schema @param {() => void} refresh */
  constructor(actor, schema, refresh) {
    this.id = actor.id;
    this.path = pathOf(actor.id);
    this.label = `${actor.class} ${actor.name ?? actor.id}`;
    this.schema = schema;
    this.refresh = refresh;
    /** @type {PropertyField[]} */
    this.fields = [];
    this.player = make("button", { className: "link", hidden: true });
    this.components = make("div", { id: "components" });
    this.componentsSection = section("Components", "", true, [this.components]);
    const destroy = make("button", { className: "danger" }, "Destroy");
    destroy.onclick = () => this.askToDestroy(() => send("DELETE", this.path));
    this.elements = [
      heading(`${actor.class} ${actor.name ?? ""}`.trim(), destroy),
      make(
        "p",
        { className: "identity" },
        swatch(schema.colourOf(actor.class)),
        make("code", {}, actor.id),
        this.player,
      ),
      ...this.memberSections(actor.class),
      this.componentsSection,
    ];
  }

  /**
   * The game's own members come first, then what the engine replicates; the rest is folded away.
   * @param {string} className
   */
  memberSections(className) {
    const lineage = this.schema.lineage(className);
    const [own, engine] = [lineage.filter((cls) => !isEngines(cls)), lineage.filter(isEngines).reverse()];
    const inherited = engine.flatMap((cls) => cls.properties);
    const isReplicated = (/** @type {Property} */ property) => property.flags.includes("replicated");
    const fields = (/** @type {Property[]} */ properties) => properties.map((property) => this.addField(property));
    const forms = (/** @type {Method[]} */ methods) => methods.map((method) => this.callForm(method));
    return [
      ...own.map((cls) => section(cls.name, "", true, fields(cls.properties))),
      section("Functions", "", true, forms(callable(own))),
      section("Engine", "replicated", true, fields(inherited.filter(isReplicated))),
      section("Engine", "server only", false, fields(inherited.filter((property) => !isReplicated(property)))),
      section("Engine", "functions", false, forms(callable(engine))),
    ];
  }

  /** @param {Property} property */
  addField(property) {
    const field = new PropertyField(this.path, property, this.schema, this.refresh);
    this.fields.push(field);
    return field.element;
  }

  /** @param {() => Promise<unknown>} destroy */
  askToDestroy(destroy) {
    confirmChange({ title: `Destroy ${this.label}?`, verb: "Destroy", action: () => destroy().then(this.refresh) });
  }

  /** @param {Method} method */
  callForm(method) {
    const args = method.params
      .filter((param) => !param.flags.includes("out"))
      .map((param) => argumentField(param, this.schema));
    const title = make(
      "div",
      { className: "row", title: tipOf(method, method.result ?? "void") },
      make("code", {}, `${method.name}()`),
      make("span", { className: "note" }, FUNCTION_KINDS.find((kind) => method.flags.includes(kind)) ?? ""),
    );
    const output = make("output");
    const button = make("button", { ariaLabel: `Call ${method.name}` }, "Call");
    const form = make("form", { className: "call" }, title, ...args.map(({ element }) => element), button, output);
    form.dataset.function = method.name;

    const call = async () => {
      const body = { args: Object.fromEntries(args.map(({ name, inputs }) => [name, readWhole(inputs)])) };
      const response = await send("POST", `${this.path}/call/${method.name}`, body);
      Object.assign(output, { className: "", value: describeOutcome(method, await response.json()) });
      this.refresh();
    };
    form.oninput = () => (output.value = "");
    form.onsubmit = (event) => {
      event.preventDefault();
      output.value = "";
      if (method.name === "Destroy") this.askToDestroy(call);
      else call().catch((error) => Object.assign(output, { className: "error", value: messageOf(error) }));
    };
    return form;
  }

  /** @param {Actor} component */
  createComponentRow({ id, class: className }) {
    const parts = [
      swatch(this.schema.colourOf(className)),
      make("span", { className: "grow" }, className),
      make("span"),
    ];
    return make("button", { className: "row", onclick: () => choose({ actor: id }) }, ...parts);
  }

  /** @param {Actor} actor */
  show(actor) {
    for (const field of this.fields) field.show(actor.props);
    const components = actor.components ?? [];
    this.componentsSection.hidden = components.length === 0;
    syncRows(
      this.components,
      components,
      ({ id }) => id,
      (component) => this.createComponentRow(component),
      (row, component) => setText(row.children[2], component.props.component_name ?? ""),
    );
    const client = [...latestClients.values()].find(({ pawn, controller }) => [pawn, controller].includes(actor.id));
    Object.assign(this.player, { hidden: !client, onclick: () => choose({ client: client?.id ?? null }) });
    setText(this.player, client ? `played by ${nameOf(client)}` : "");
  }
}

/** @param {Schema} schema */
export function startActor(schema) {
  const panel = find("actor", HTMLElement);
  const gone = make("p", { className: "note" });
  /** @type {Sheet | null} */
  let sheet = null;

  /** @param {string} wanted an id, or from a link a name */
  function showGone(wanted) {
    if (gone.isConnected) return;
    setText(gone, sheet ? "It is no longer in this world." : "There is no such actor in this world.");
    panel.replaceChildren(heading(sheet?.label ?? `Actor ${wanted}`), gone);
    sheet = null;
  }

  /** @param {Actor} actor */
  function showActor(actor) {
    choose({ actor: actor.id, property: chosen.property });
    if (!sheet) {
      sheet = new Sheet(actor, schema, poll.hurry);
      panel.replaceChildren(...sheet.elements);
      if (actor.name && schema.isA(actor.class, "tr_actor")) linkActorByName(actor.name);
    }
    sheet.show(actor);
  }

  const poll = new Poll(400, [panel], async () => {
    const { world, actor: wanted } = chosen;
    if (!wanted) return;
    const actor = await get(pathOf(wanted)).catch(nullIfGone);
    if (chosen.world !== world || chosen.actor !== wanted) return;
    if (actor) showActor(actor);
    else showGone(wanted);
  });

  function changeActor() {
    sheet = null;
    panel.replaceChildren();
    panel.hidden = !chosen.actor;
    if (chosen.actor && !document.activeElement?.matches("#map")) panel.focus();
  }

  panel.tabIndex = -1;
  panel.onkeydown = (event) => {
    // In a control, Escape only ever drops its draft.
    if (event.key === "Escape" && !(/** @type {HTMLElement} */ (event.target).closest(".editor")))
      choose({ actor: null });
  };
  changeActor();
  watch(["world", "actor"], changeActor);
  watch(["world", "actor", "property", "client"], poll.hurry);
}
