// The inspector. Its address may end in #token=TOKEN, with any of &world=, &client=, &actor= and &property=.
import { startActor } from "./actor.js";
import { startActorList } from "./actor_list.js";
import { get, isAskingForToken } from "./api.js";
import { startBans } from "./bans.js";
import { startCharts } from "./charts.js";
import { startClients } from "./clients.js";
import { startExplain } from "./explain.js";
import { keepLinkCurrent, readLink } from "./link.js";
import { WorldMap } from "./map.js";
import { showProblem } from "./notice.js";
import { startPlayers } from "./players.js";
import { Schema } from "./schema.js";
import { choose } from "./state.js";
import { startSummary } from "./summary.js";
import { startTraffic } from "./traffic.js";
import { startWorlds } from "./worlds.js";

const RETRY_MS = 500;
const LATE_MS = 2000;

/** Tries until the daemon answers. */
async function firstContact() {
  const complain = () => isAskingForToken() || showProblem("The daemon does not answer. Trying again…");
  for (;;) {
    const late = setTimeout(complain, LATE_MS);
    try {
      return { status: await get("status"), schema: new Schema(await get("schema")) };
    } catch {
      complain();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    } finally {
      clearTimeout(late);
    }
  }
}

async function main() {
  const link = readLink();
  keepLinkCurrent();
  const { status, schema } = await firstContact();
  choose({
    world: link.get("world") ?? status.worlds[0].name,
    client: link.get("client"),
    actor: link.get("actor"),
    property: link.get("property"),
  });

  const map = new WorldMap(schema);
  map.start();
  startWorlds(schema, startSummary(status));
  if (status.player_store) startPlayers(schema);
  startClients();
  startBans();
  startActorList(schema, map);
  startActor(schema);
  startExplain();
  startCharts();
  startTraffic(schema);
}

main();
