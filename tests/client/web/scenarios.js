/** What tests/e2e/test_browser.py runs in a browser, against the gallery. A scenario throws if it fails. */
import { browserMeshCache, connect, localTickets, TroupeError } from "troupe-client";
import { everything, spell, until } from "./scenario.js";

function equal(actual, expected) {
    if (spell(actual) !== spell(expected)) throw new Error(`got ${spell(actual)}; expected ${spell(expected)}`);
}

async function refused(attempt, code, part) {
    const error = await (async () => attempt())().then(
        () => undefined,
        (thrown) => thrown,
    );
    if (error instanceof TroupeError && error.code === code && error.message.includes(part)) return;
    throw new Error(`${attempt} gave ${error?.code}: ${error}; expected ${code}, with "${part}"`);
}

function join(options) {
    return connect({ ticket: localTickets(), module: "/gallery.wasm", ...options });
}

async function checkActorsAndReferences(client, watcher) {
    const { pawn } = client,
        heard = [];
    client.each("Statue", (statue) => {
        heard.push(`spawn ${statue.className}`);
        statue.onRemove((reason) => heard.push(reason));
    });
    await pawn.rpc.Carve();
    const bust = await until(() => pawn.props.statue);
    equal(
        [bust.is("tr_actor"), bust.as("Visitor"), bust.owned, bust.props.attach_parent === pawn],
        [true, null, false, true],
    );
    equal([bust.transform().location.z, bust.interpolated("polish"), client.find(bust.id) === bust], [2, 0.5, true]);

    const seen = await until(() => watcher.find(pawn.id)),
        shown = [];
    await until(() => seen.props.statue);
    seen.onCall("Shown", (value) => shown.push(value));
    equal([pawn.role, seen.role, seen.owned], ["autonomous", "simulated", false]);
    equal(await pawn.rpc.Keep(everything(bust)), everything(bust));
    await until(() => shown.length && seen.props.kept.flag);
    equal([shown, seen.props.kept], [[everything(bust)], everything(bust)]);
    await refused(() => seen.rpc.Count(), "denied", "");
    await refused(() => pawn.rpc.Keep(everything(seen.props.statue)), "type", "favourite");

    await pawn.rpc.Smash();
    await until(() => bust.removed && pawn.props.statue === null && pawn.props.kept.favourite === null);
    equal([heard, client.all("Statue"), bust.transform().location.z], [["spawn Bust", "destroyed"], [], 2]);
    await refused(() => pawn.rpc.Keep(everything(bust)), "not_found", "removed");
}

async function checkCalls({ pawn }) {
    const changes = [];
    const stop = pawn.onChange("numbers", (numbers, old) => changes.push([old, numbers]));
    equal(await pawn.rpc.Count(), 1);
    await until(() => changes.length);
    stop();
    await pawn.rpc.Count();
    await until(() => pawn.props.numbers.length === 2);
    equal(changes, [[[], [0]]]);

    await pawn.rpc.Quiz(1);
    await until(() => pawn.props.answer === "not_found");
    pawn.onCall("Double", async (number) => until(() => 2 * number));
    await pawn.rpc.Quiz(21);
    await until(() => pawn.props.answer === "42");
}

async function checkMisuse(client) {
    const { pawn, input } = client;
    await refused(() => pawn.rpc.Count(0), "range", "more");
    await refused(() => pawn.rpc.Count(2 ** 40), "range", "more");
    await refused(() => pawn.rpc.Count(1.5), "type", "Visitor.Count: more is 1.5");
    await refused(() => pawn.rpc.Count(1, 2), "invalid", "takes 1");
    await refused(() => pawn.rpc.Measure(), "invalid", "text is missing");
    await refused(() => pawn.rpc.Measure("x".repeat(100_000)), "limit", "");
    await refused(() => pawn.rpc.Keep({ ...everything(null), style: "gothic" }), "type", "STYLE_PLAIN, STYLE_BAROQUE");
    await refused(() => pawn.rpc.Keep({ ...everything(null), flga: true }), "type", "flga");
    await refused(() => pawn.rpc.Keep(everything(pawn)), "type", "expected a Statue");
    await refused(() => pawn.onChange("helth", () => undefined), "not_found", "helth");
    await refused(() => pawn.onCall("Count", () => undefined), "not_found", "Count");
    await refused(() => pawn.interpolated("lean"), "invalid", "Interpolate");
    await refused(() => client.all("Statute"), "not_found", "Statute");
    await refused(() => input.action("Dosh", true), "not_found", "Dash");
    await refused(() => input.move(NaN, 0), "range", "finite");
    await refused(() => client.simulate({ lossPercent: 101 }), "range", "101");
}

/** What the package promises beyond the conformance scenario. Returns the transport that it played over. */
export async function twoPlayers(options) {
    const client = await join(options);
    const watcher = await join(options);
    try {
        await checkActorsAndReferences(client, watcher);
        await checkCalls(client);
        await checkMisuse(client);

        const { pawn } = client;
        await refused(() => pawn.rpc.Measure(""), "denied", "Visitor.Measure failed");
        const lastWords = pawn.rpc.Measure("rude").catch(() => undefined);
        const { code, reason } = await client.closed;
        await lastWords;
        equal(
            [code, reason.includes("mind your language"), client.state, pawn.props.answer],
            ["kicked", true, "closed", "42"],
        );
        await refused(() => pawn.rpc.Count(), "closed", "closed");
        return client.transport;
    } finally {
        client.close();
        watcher.close();
    }
}

/** Against the shop, by the names that it had before it renamed `bag` and Order. */
export async function formerNames() {
    const client = await connect({ ticket: localTickets() }),
        { pawn } = client;
    let heard;
    pawn.onChange("bag", (bag) => (heard = bag));
    equal(await pawn.rpc.Order("figs"), 93);
    await until(() => heard);
    equal([heard, pawn.props.bag, pawn.props.basket], Array(3).fill([{ item: "figs", count: 1 }]));
    equal(Object.keys(pawn.props).includes("bag"), false);
    client.close();
}

/** Walks in a circle at a round trip of 150 ms, dashing by the game's own step. */
export async function walk(options) {
    const client = await join({ ...options, conditions: { latencyMs: 150 } }),
        { pawn, input } = client;
    await pawn.rpc.LearnToDash();
    await until(() => client.predicted?.gameState.byteLength && client.stats.predictedTicks > 20);
    const before = client.stats,
        start = pawn.props.location;
    input.move(1, 0);
    await until(() => client.predicted.location.x > start.x + 0.05);
    const movesAtOnce = pawn.props.location.x < client.predicted.location.x;

    input.action("Dash", true);
    await until(() => {
        const ticks = client.stats.predictedTicks - before.predictedTicks;
        input.look(ticks * 7.3);
        input.move(Math.cos(ticks / 9), Math.sin(ticks / 9));
        input.jump(ticks % 40 === 20);
        return ticks >= 60;
    });
    input.action("Dash", false);
    input.jump(false);
    input.move(0, 0);
    const gap = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
    await until(
        () =>
            gap(client.predicted.velocity, { x: 0, y: 0, z: 0 }) === 0 &&
            gap(client.predicted.location, pawn.props.location) < 0.02,
    );
    const { mispredictions, rttMs } = client.stats,
        dashes = client.predicted.gameState.getInt32(0, true);
    return { id: String(client.id), movesAtOnce, dashes, rttMs, mispredictions };
}

/** Against the hills. A first visit fills the cache, and a second walks over the terrain and up the stairs. */
export async function hike() {
    const meshes = browserMeshCache(),
        first = await join({ meshes });
    await until(() => first.predicted);
    const [stairs, terrain] = first.level.shapes().sort((a, b) => a.halfExtents.x - b.halfExtents.x);
    equal([first.stats.fetchedMeshes, stairs.origin, stairs.carrier], [2, { x: 3, y: 0, z: 0 }, null]);
    equal([...first.level.mesh(stairs.mesh).vertices.subarray(0, 6)], [0, -4, 0, 0, 4, 0]);
    equal(first.level.mesh(terrain.mesh).indices.length, 3 * 500_000);
    await refused(() => first.level.mesh("0"), "not_found", "no mesh");
    await refused(() => first.level.addMesh(new Uint8Array(9)), "invalid", "not a mesh");
    first.close();
    while (!(await meshes.get(terrain.mesh)));

    const client = await join({ meshes, conditions: { latencyMs: 150 } });
    await until(() => client.predicted);
    equal(client.stats.bytesReceived < (await meshes.get(terrain.mesh)).byteLength / 2, true);
    client.input.move(1, 0);
    await until(() => client.pawn.props.location.x > 10);
    return { id: String(client.id), mispredictions: client.stats.mispredictions };
}

/** `webtransport` is an address that takes datagrams and never answers. */
export async function fallBack(webtransport) {
    const tickets = localTickets();
    const client = await join({ ticket: async () => ({ ...(await tickets()), webtransport }) });
    equal(await client.pawn.rpc.Count(), 1);
    client.close();
    return client.transport;
}

export async function failures(closedPort) {
    const ticket = await localTickets()(),
        nowhere = `ws://127.0.0.1:${closedPort}/`;
    await refused(() => connect({}), "invalid", "needs a ticket");
    await refused(() => join({ transport: "websocket" }), "invalid", "transports");
    await refused(() => join({ transports: ["udp"] }), "invalid", "websocket");
    await refused(() => join({ ticket: () => Promise.reject(new Error("not logged in")) }), "ticket", "not logged in");
    await refused(() => join({ ticket: { token: ticket.token } }), "ticket", "--web");
    await refused(() => join({ ticket: localTickets({ name: "x".repeat(100) }) }), "ticket", "name");
    await refused(() => join({ ticket: { ...ticket, token: "AAAA" } }), "invalid", "token");
    await refused(() => join({ ticket: { token: ticket.token, websocket: nowhere } }), "transport", nowhere);
    await refused(() => join({ module: "/missing.wasm" }), "module", "404");
    await refused(() => join({ module: "/scenarios.js" }), "module", "scenarios.js");

    const abort = new AbortController(),
        joining = join({ signal: abort.signal });
    abort.abort();
    await refused(() => joining, "left", "aborted");
}

export async function usedTicket() {
    const ticket = await localTickets()();
    const first = await join({ ticket });
    await refused(() => join({ ticket }), "ticket", "Get a new one");
    first.close();
}

export async function insecureAddress(websocket) {
    const { token } = await localTickets()();
    await refused(() => join({ ticket: { token, websocket } }), "transport", "an https page needs a wss address");
}

/** Leaves a client running as `kept`, and what it hears in `heard`. */
export async function stay(options) {
    const client = await join(options),
        heard = [];
    client.on("state", (state) => heard.push(state));
    client.each("Visitor", (visitor) => visitor.owned && visitor.onRemove((reason) => heard.push(reason)));
    Object.assign(globalThis, { kept: client, heard });
    return String(client.id);
}

export async function expectRejoin() {
    const { kept, heard } = globalThis;
    await until(() => kept.stats.rejoins >= 1 && kept.pawn && heard.includes("ready"));
    equal(await kept.pawn.rpc.Measure("back"), 4);
    equal(
        [heard[0], heard[1], kept.all("Visitor").filter(({ owned }) => owned).length],
        ["rejoining", "disconnected", 1],
    );
    kept.close();
    return String(kept.id);
}

/** Keeps the page busy for a second. Returns the most ticks' datagrams that it was then given in one go. */
export async function longFrame(options) {
    const client = await join(options);
    client.input.move(1, 0);
    const firstTick = client.stats.tick;
    let lastTick = firstTick;
    let most = 0;
    client.pawn.onChange("location", () => {
        most = Math.max(most, client.stats.tick - lastTick);
        lastTick = client.stats.tick;
    });
    await until(() => lastTick > firstTick + 10);
    most = 0;
    const goal = lastTick + 30;
    for (const endMs = performance.now() + 1000; performance.now() < endMs;);
    await until(() => lastTick > goal);
    client.close();
    return most;
}

/** As the page's own policy could. It lasts as long as the page. */
export async function withoutWorkers(options) {
    const policy = { httpEquiv: "Content-Security-Policy", content: "worker-src 'none'" };
    document.head.append(Object.assign(document.createElement("meta"), policy));
    return twoPlayers(options);
}

/** A browser gives a hidden tab no frames, and as little as one timer a minute. */
export async function withoutTimers(options) {
    const client = await join(options),
        { setTimeout } = globalThis;
    await client.pawn.rpc.Count();
    globalThis.setTimeout = () => 0;
    try {
        const firstTick = client.stats.tick,
            sent = client.stats.packetsSent;
        while (client.stats.tick < firstTick + 45) await new Promise((resolve) => setTimeout(resolve, 50));
        return { state: client.state, sent: client.stats.packetsSent - sent };
    } finally {
        globalThis.setTimeout = setTimeout;
        client.close();
    }
}
