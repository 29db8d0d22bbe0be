// Why the chosen client does, or does not, have the chosen actor's state.
import { get, nullIfGone } from "./api.js";
import { latestClients, nameOf } from "./clients.js";
import { find, formatBytes, formatCount, formatFigure, make, setText, showFacts } from "./dom.js";
import { Poll } from "./poll.js";
import { chosen, watch } from "./state.js";

/** @param {Record<string, any>} why @returns {import("./dom.js").Fact[]} */
function factsOf(why) {
  if (!("tick" in why)) return [];
  const ago = (/** @type {number | null} */ tick) =>
    tick === null ? "–" : `${formatCount(why.tick - tick)} tick${why.tick - tick === 1 ? "" : "s"} ago`;
  const distance =
    why.cull_distance_m === null
      ? "any"
      : `${formatFigure(why.distance_m ?? 0)} of ${formatCount(why.cull_distance_m)} m`;
  return [
    ["distance", distance],
    ["changed", ago(why.changed_tick)],
    ["frequency", `${formatFigure(why.frequency_hz)} Hz`],
    ["sent", ago(why.sent_tick)],
    ["priority", formatFigure(why.priority ?? 0)],
    ["acked", ago(why.acked_tick)],
    ["budget", `${formatBytes(why.budget_per_s)}/s`],
    ["condition", why.condition ?? "none"],
  ];
}

export function startExplain() {
  const panel = find("explain", HTMLElement);
  const [title, reason] = [make("span", { className: "grow" }), make("span", { className: "reason" })];
  const [detail, facts] = [make("p"), make("dl", { className: "facts" })];
  panel.append(make("h2", {}, "Explain", title, reason), detail, facts);

  async function refresh() {
    const client = latestClients.get(chosen.client ?? "");
    const { actor, property } = chosen;
    const query = client && actor && new URLSearchParams({ client: client.id, actor, property: property ?? "" });
    const why = query && (await get(`explain?${query}`).catch(nullIfGone));
    if (client && (client.id !== chosen.client || actor !== chosen.actor || property !== chosen.property)) return;
    panel.hidden = !why;
    if (!why || !client) return;
    setText(title, `${property ?? "all of it"}, for ${nameOf(client)}`);
    setText(reason, why.reason);
    reason.dataset.reason = why.reason;
    setText(detail, why.detail);
    showFacts(facts, factsOf(why));
  }

  watch(["client", "actor"], () => (panel.hidden = true));
  watch(["client", "actor", "property"], new Poll(400, [panel], refresh).hurry);
}
