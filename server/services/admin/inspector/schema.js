// The game's types, from GET /v1/schema.

/**
 * @typedef {Record<string, string>} Meta
 * @typedef {{name: string, type: string, flags: string[], meta: Meta, default?: unknown}} Property
 * @typedef {{name: string, params: Property[], result: string | null, flags: string[], meta: Meta}} Method
 * @typedef {{name: string, parent: string | null, properties: Property[], functions: Method[], meta: Meta}} Class
 * @typedef {{name: string, properties: Property[]}} Struct
 * @typedef {{name: string, entries: {name: string}[]}} Enum
 */

const PALETTE = [
  "#60a5fa",
  "#fbbf24",
  "#4ade80",
  "#94a3b8",
  "#a78bfa",
  "#fb923c",
  "#22d3ee",
  "#a3e635",
  "#f87171",
  "#e879f9",
  "#f472b6",
  "#99f6e4",
];
const ENGINE_COLOUR = "#64748b";

/** These have a location only because every actor has. */
const PLACELESS = ["tr_controller", "tr_player_state", "tr_player_data", "tr_game_state", "tr_game_mode"];

/** @param {Class} cls */
export const isEngines = (cls) => cls.name.startsWith("tr_");

/** @param {Property | Method} member */
const isForPeople = (member) => !("BlueprintInternalUseOnly" in member.meta);

export class Schema {
  /** @param {{classes: Class[], structs: Struct[], enums: Enum[]}} described */
  constructor(described) {
    this.classes = described.classes.map((cls) => ({
      ...cls,
      properties: cls.properties.filter(isForPeople),
      functions: cls.functions.filter(isForPeople),
    }));
    this.byName = new Map(this.classes.map((cls) => [cls.name, cls]));
    this.structs = new Map(described.structs.map((struct) => [struct.name, struct]));
    this.enums = new Map(described.enums.map((enumeration) => [enumeration.name, enumeration]));
    this.placed = this.classes.map(({ name }) => !PLACELESS.some((ancestor) => this.isA(name, ancestor)));
    this.pawns = this.classes.map(({ name }) => this.isA(name, "tr_pawn"));
    this.colours = this.dealColours();
  }

  /**
   * The class, then its ancestors.
   * @param {string} name
   */
  lineage(name) {
    const line = [];
    for (let cls = this.byName.get(name); cls; cls = this.byName.get(cls.parent ?? "")) line.push(cls);
    return line;
  }

  /** @param {string} name @param {string} ancestor */
  isA(name, ancestor) {
    return this.lineage(name).some((cls) => cls.name === ancestor);
  }

  /** The clearest colours go to what is most looked at: the game's pawns, then its other actors on the map. */
  dealColours() {
    const rank = (/** @type {number} */ index) =>
      Number(isEngines(this.classes[index])) * 4 + Number(!this.placed[index]) * 2 + Number(!this.pawns[index]);
    const order = [...this.classes.keys()]
      .filter((index) => this.isA(this.classes[index].name, "tr_actor"))
      .filter((index) => this.pawns[index] || !isEngines(this.classes[index]))
      .sort((a, b) => rank(a) - rank(b));
    return new Map(order.map((index, place) => [this.classes[index].name, PALETTE[place % PALETTE.length]]));
  }

  /** @param {string} name */
  colourOf(name) {
    return this.colours.get(name) ?? ENGINE_COLOUR;
  }
}
