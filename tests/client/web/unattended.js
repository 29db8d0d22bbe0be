/** With ?unattended, plays by itself and writes the outcome to the server's log: for a browser that has no driver. */
import { connect, localTickets } from "troupe-client";
import { twoPlayers } from "./scenarios.js";

if (location.search === "?unattended") {
    const outcomes = [];
    for (const transport of ["websocket", "webtransport"]) {
        outcomes.push(await twoPlayers({ transports: [transport] }).catch((error) => `${transport} failed: ${error}`));
    }
    const client = await connect({ ticket: localTickets() });
    await client.pawn.rpc.Report(outcomes.join(" and "));
}
