// The panel of the chosen actor: its properties to read and edit, its functions to call, and its components.
import { get, isNotFound, messageOf, poll, send } from "./api.js";
import { find, formatCount, make, setText, swatch, syncRows } from "./dom.js";
import { editorFor } from "./editors.js";
import { isEngines } from "./schema.js";
import { choose, chosen, watch, worldPath } from "./state.js";

/**
 * @typedef {import("./schema.js").Schema} Schema
 * @typedef {import("./schema.js").Property} Property
 * @typedef {import("./schema.js").Method} Method
 * @typedef {import("./snapshot.js").Mark} Mark
 * @typedef {{id: string, class: string, name?: string, props: Record<string, any>, components?: Actor[]}} Actor
 * @typedef {{element: HTMLElement, refresh: (actor: Actor) => void}} Part
 */

const MEMBERS_MAX = 300;
const FUNCTION_KINDS = ["server", "client", "multicast", "event"];

/** @param {string} id */
const pathOf = (id) => `${worldPath()}/actors/${encodeURIComponent(id)}`;

/** @param {Property | Method} member @param {string} type */
const tipOf = (member, type) => [`${member.name}: ${type}`, member.meta.ToolTip ?? ""].join("\n").trim();

/** @param {string} id @param {Property} property @param {Schema} schema @returns {Part} */
function propertyField(id, property, schema) {
  const editor = editorFor(property.type, schema);
  const label = make("button", { className: "name grow", title: tipOf(property, property.type) }, property.name);
  label.classList.toggle("replicated", property.flags.includes("replicated"));
  label.onclick = () => choose({ property: chosen.property === property.name ? null : property.name });
  const controls = make("div", { className: "editor" }, ...editor.controls);
  for (const control of controls.querySelectorAll("input, select, textarea")) {
    control.toggleAttribute("disabled", property.flags.includes("read_only"));
    control.setAttribute("aria-label", property.name);
  }
  const problem = make("p", { className: "error" });
  const element = make("div", { className: "field" }, label, controls, problem);
  element.dataset.property = property.name;

  let editing = false;
  controls.oninput = () => (editing = true);
  controls.addEventListener("focusout", () => (editing = false));
  controls.onchange = async () => {
    try {
      await send("PATCH", pathOf(id), { props: { [property.name]: editor.read() } });
      setText(problem, "");
    } catch (error) {
      setText(problem, messageOf(error));
    }
    editing = false;
  };
  const isTypedIn = () => controls.querySelector("input:not([type=checkbox]):focus, textarea:focus") !== null;
  return {
    element,
    refresh(actor) {
      if (!editing && !isTypedIn()) editor.show(actor.props[property.name]);
      element.classList.toggle("explained", chosen.client !== null && chosen.property === property.name);
    },
  };
}

/** @param {{result: unknown, out: object}} outcome */
function describeOutcome({ result, out }) {
  const parts = [result === null ? "" : JSON.stringify(result), Object.keys(out).length ? JSON.stringify(out) : ""];
  return parts.join(" ").trim() || "done";
}

/** @param {string} id @param {Method} method @param {Schema} schema */
function callForm(id, method, schema) {
  const inputs = method.params
    .filter((param) => !param.flags.includes("out"))
    .map((param) => {
      const editor = editorFor(param.type, schema);
      if ("default" in param) editor.show(param.default);
      const label = make("span", { className: "name grow", title: param.type }, param.name);
      const field = make(
        "label",
        { className: "field" },
        label,
        make("div", { className: "editor" }, ...editor.controls),
      );
      return { name: param.name, editor, field };
    });
  const heading = make(
    "div",
    { className: "row", title: tipOf(method, method.result ?? "void") },
    make("code", { className: "grow" }, `${method.name}()`),
    make("span", { className: "note" }, FUNCTION_KINDS.find((kind) => method.flags.includes(kind)) ?? ""),
    make("button", {}, "Call"),
  );
  const output = make("output");
  const form = make("form", { className: "call" }, heading, ...inputs.map((input) => input.field), output);
  form.dataset.function = method.name;
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      const args = Object.fromEntries(inputs.map(({ name, editor }) => [name, editor.read()]));
      const response = await send("POST", `${pathOf(id)}/call/${method.name}`, { args });
      Object.assign(output, { className: "", value: describeOutcome(await response.json()) });
    } catch (error) {
      Object.assign(output, { className: "error", value: messageOf(error) });
    }
  };
  return form;
}

/** @param {string} title @param {string} note @param {boolean} open @param {HTMLElement[]} rows */
function section(title, note, open, rows) {
  const summary = make("summary", {}, title, make("span", { className: "note" }, note));
  return make("details", { open, hidden: rows.length === 0 }, summary, ...rows);
}

/**
 * Events are for the engine to raise, so they are left out, with the overrides of them.
 * @param {import("./schema.js").Class[]} classes
 */
const callable = (classes) =>
  classes
    .flatMap((cls) => cls.functions)
    .filter(({ flags, meta }) => !("Override" in meta) && !flags.includes("event") && !flags.includes("wildcards"));

/** @param {string} id @param {string} title @param {string} note @param {string} colour */
function objectRow(id, title, note, colour) {
  return make(
    "button",
    { className: "row", onclick: () => choose({ actor: id }) },
    swatch(colour),
    make("span", { className: "grow" }, title),
    make("span", {}, note),
  );
}

/** @param {Actor} actor @param {Schema} schema @param {HTMLElement} problem */
function heading(actor, schema, problem) {
  const destroy = () =>
    confirm(`Destroy ${actor.class} ${actor.id}?`) &&
    send("DELETE", pathOf(actor.id)).catch((error) => setText(problem, messageOf(error)));
  return make(
    "h2",
    {},
    swatch(schema.colourOf(actor.class)),
    make("span", { className: "title" }, actor.class),
    make("code", { className: "grow" }, [actor.id, actor.name ?? ""].join(" ")),
    make("button", { className: "danger", onclick: destroy }, "Destroy"),
  );
}

/**
 * The game's own members come first, then what the engine replicates; the rest is folded away.
 * @param {Actor} actor
 * @param {Schema} schema
 */
function buildSheet(actor, schema) {
  const lineage = schema.lineage(actor.class);
  const [own, engine] = [lineage.filter((cls) => !isEngines(cls)), lineage.filter(isEngines).reverse()];
  /** @type {Part[]} */
  const parts = [];
  const fields = (/** @type {Property[]} */ properties) =>
    properties.map((property) => {
      parts.push(propertyField(actor.id, property, schema));
      return parts[parts.length - 1].element;
    });
  const inherited = engine.flatMap((cls) => cls.properties);
  const isReplicated = (/** @type {Property} */ property) => property.flags.includes("replicated");
  const forms = (/** @type {Method[]} */ methods) => methods.map((method) => callForm(actor.id, method, schema));
  const problem = make("p", { className: "error" });
  const elements = [
    heading(actor, schema, problem),
    problem,
    ...own.map((cls) => section(cls.name, "", true, fields(cls.properties))),
    section("Functions", "", true, forms(callable(own))),
    section("Engine", "replicated", true, fields(inherited.filter(isReplicated))),
    section("Engine", "server only", false, fields(inherited.filter((property) => !isReplicated(property)))),
    section("Engine", "functions", false, forms(callable(engine))),
    section(
      "Components",
      "",
      true,
      (actor.components ?? []).map((component) =>
        objectRow(component.id, component.class, component.props.component_name, schema.colourOf(component.class)),
      ),
    ),
  ];
  return { id: actor.id, elements, parts };
}

/** @param {Schema} schema @param {() => Mark[]} membersOfGroup */
export function startActor(schema, membersOfGroup) {
  const panel = find("actor", HTMLElement);
  const [title, hint, members] = [make("h2"), make("p", { className: "note" }), make("div")];
  /** @type {ReturnType<typeof buildSheet> | null} */
  let sheet = null;

  /** @param {string} titleText @param {string} hintText @param {Mark[]} marks */
  function showList(titleText, hintText, marks) {
    if (!title.isConnected) panel.replaceChildren(title, hint, members);
    sheet = null;
    setText(title, titleText);
    setText(hint, marks.length > MEMBERS_MAX ? `The first ${MEMBERS_MAX} of ${formatCount(marks.length)}.` : hintText);
    syncRows(
      members,
      marks.slice(0, MEMBERS_MAX),
      (mark) => mark.id,
      ({ id, classIndex }) => {
        const { name } = schema.classes[classIndex];
        return objectRow(id, name, id, schema.colourOf(name));
      },
      () => {},
    );
  }

  /** @param {Actor} actor */
  function showActor(actor) {
    if (sheet?.id !== actor.id) {
      sheet = buildSheet(actor, schema);
      panel.replaceChildren(...sheet.elements);
    }
    for (const part of sheet.parts) part.refresh(actor);
  }

  async function refresh() {
    const { actor: id, group } = chosen;
    if (!id && group) return showList(group, "", membersOfGroup());
    if (!id) return showList("No actor chosen", "Pick one on the map, or a class to list its actors.", []);
    try {
      const actor = await get(pathOf(id));
      if (chosen.actor === id) showActor(actor);
    } catch (error) {
      if (!isNotFound(error)) throw error;
      showList(`Actor ${id}`, "It is no longer in this world.", []);
    }
  }

  watch(["actor", "group", "property", "client"], poll(400, refresh));
}
