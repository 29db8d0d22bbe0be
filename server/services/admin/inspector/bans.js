// The list of bans, and the questions that make and lift them.
import { get, send } from "./api.js";
import { confirmChange } from "./dialog.js";
import { find, formatCount, make, setText, syncRows } from "./dom.js";
import { showNotice } from "./notice.js";
import { Poll } from "./poll.js";

/** @typedef {{client?: string, address?: string, name?: string, reason: string | null, until: number | null}} Ban */

const ROWS_MAX = 200;

/** @type {import("./dialog.js").Field[]} */
const TERMS = [
  { name: "reason", label: "Reason, which the player is told" },
  {
    name: "seconds",
    label: "For",
    value: "86400",
    choices: [
      ["3600", "an hour"],
      ["86400", "a day"],
      ["604800", "a week"],
      ["2592000", "30 days"],
      ["", "ever"],
    ],
  },
];

/** @param {Ban} ban */
const targetOf = (ban) => ban.client ?? ban.address ?? "";

/** @param {Ban} ban */
const whoOf = (ban) => (ban.name ? `${ban.name} (${targetOf(ban)})` : targetOf(ban));

/** @param {object} target @param {Record<string, string>} terms */
const ban = (target, { reason, seconds }) =>
  send("POST", "bans", { ...target, reason: reason || null, seconds: Number(seconds) || null });

/** @param {import("./clients.js").Client} client @param {string} name */
export function askToBan(client, name) {
  const address = client.address.replace(/^\[|\]?:\d+$/g, "");
  /** @type {[string, string][]} */
  const choices = [
    ["client", `the client id ${client.id}`],
    ["address", `everyone at ${address}`],
  ];
  confirmChange({
    title: `Ban ${name}?`,
    verb: "Ban",
    fields: [...TERMS, { name: "by", label: "Keep out", choices }],
    async action(values) {
      const target = values.by === "address" ? { address } : { client: client.id };
      await ban({ ...target, name: client.name || null }, values);
      showNotice(`Banned ${name}. The list of bans can lift it.`);
    },
  });
}

export function startBans() {
  const [dialog, rows] = [find("bans", HTMLDialogElement), find("ban-rows", HTMLElement)];
  const filter = find("ban-filter", HTMLInputElement);
  /** @type {Ban[] | null} */
  let bans = null;

  /** @param {Ban} lifted */
  const askToLift = (lifted) =>
    confirmChange({
      title: `Lift the ban on ${whoOf(lifted)}?`,
      verb: "Lift",
      action: () => send("DELETE", `bans/${encodeURIComponent(targetOf(lifted))}`).then(poll.hurry),
    });

  /** @param {Ban} one */
  function createRow(one) {
    const lift = make("button", { onclick: () => askToLift(one) }, "Lift");
    return make("tr", {}, make("td"), make("td"), make("td"), make("td", {}, lift));
  }

  function show() {
    const text = filter.value.trim().toLowerCase();
    const matching = (bans ?? []).filter((one) => `${whoOf(one)} ${one.reason ?? ""}`.toLowerCase().includes(text));
    syncRows(rows, matching.slice(-ROWS_MAX).reverse(), whoOf, createRow, (row, one) => {
      const end = one.until ? new Date(one.until * 1000).toLocaleString() : "never";
      [whoOf(one), one.reason ?? "", end].forEach((cell, index) => setText(row.children[index], cell));
    });
    let note =
      matching.length > ROWS_MAX ? `${formatCount(matching.length - ROWS_MAX)} more; filter to find them.` : "";
    if (bans && !matching.length) note = bans.length ? "No ban matches." : "Nobody is banned.";
    setText(find("bans-note", HTMLElement), note);
  }

  const poll = new Poll(2000, [rows], async () => {
    bans = dialog.open ? (await get("bans")).bans : null;
    show();
  });
  filter.oninput = show;
  dialog.onclose = poll.hurry;
  find("close-bans", HTMLElement).onclick = () => dialog.close();
  find("show-bans", HTMLElement).onclick = () => {
    dialog.showModal();
    filter.focus();
    poll.hurry();
  };
  find("add-ban", HTMLElement).onclick = () =>
    confirmChange({
      title: "Add a ban",
      verb: "Ban",
      fields: [{ name: "who", label: "Client id, or IP address", required: true }, ...TERMS],
      action: (values) =>
        ban({ [/^\d+$/.test(values.who) ? "client" : "address"]: values.who }, values).then(poll.hurry),
    });
}
