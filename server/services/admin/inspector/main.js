// The inspector. Its address may end in #token=TOKEN, with any of &world=, &client=, &actor= and &property=.
import { startActor } from "./actor.js";
import { get, setToken } from "./api.js";
import { startCharts } from "./charts.js";
import { startClients } from "./clients.js";
import { startExplain } from "./explain.js";
import { WorldMap } from "./map.js";
import { Schema } from "./schema.js";
import { choose } from "./state.js";
import { startSummary } from "./summary.js";
import { startTraffic } from "./traffic.js";

/** A fragment never reaches a server, and is taken out of the address so that the token is not shown or kept. */
function takeFragment() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const token = fragment.get("token");
  if (token) setToken(token);
  history.replaceState(null, "", location.pathname);
  return fragment;
}

async function main() {
  const link = takeFragment();
  window.onhashchange = () => location.reload();
  const status = await get("status");
  const schema = new Schema(await get("schema"));
  choose({
    world: link.get("world") ?? status.worlds[0].name,
    client: link.get("client"),
    actor: link.get("actor"),
    property: link.get("property"),
  });

  const map = new WorldMap(schema);
  map.start();
  startSummary(status);
  startClients();
  startActor(schema, () => map.membersOfGroup());
  startExplain();
  startCharts();
  startTraffic(schema);
}

main();
