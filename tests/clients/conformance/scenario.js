/** The scenario of README.md, through the JavaScript package, in a browser. */
import { connect, localTickets } from "troupe-client";

const PATIENCE_MS = 45_000;
const [LATENCY_MS, WALKING_TICKS, STANDING_TICKS, WALKS_MAX] = [60, 45, 15, 10];

export function spell(value) {
    return JSON.stringify(value, (_, part) => {
        if (typeof part === "bigint") return `${part}n`;
        return part instanceof Map || part instanceof Set ? { [part.constructor.name]: [...part] } : part;
    });
}

export async function until(probe) {
    const deadline = performance.now() + PATIENCE_MS;
    while (!probe()) {
        if (performance.now() > deadline) throw new Error(`gave up waiting for ${probe}`);
        await new Promise((resolve) => setTimeout(resolve, 5));
    }
    return probe();
}

export function everything(favourite) {
    return {
        flag: true,
        tiny: -128,
        octet: 255,
        small: 65535,
        whole: -(2 ** 31),
        natural: 2 ** 32 - 1,
        large: -(2n ** 63n),
        huge: 2n ** 64n - 1n,
        real: 0.25,
        precise: 0.1,
        text: "\ufeffé🎭<b>",
        name: "hall",
        caption: "Hall",
        style: "STYLE_BAROQUE",
        place: { x: 1, y: -2, z: 0.5 },
        pair: [-1, 2],
        plaques: [{ title: "Dawn", year: 1650 }],
        counts: new Map([
            ["STYLE_BAROQUE", 2],
            ["STYLE_PLAIN", 1],
        ]),
        tags: new Set(["b", "a"]),
        favourite,
        kind: "Bust",
    };
}

function report(client, ...words) {
    return client.pawn.rpc.Report(words.join(" "));
}

/** The code of the error that the attempt gives, or "ok". */
async function outcome(attempt) {
    try {
        await attempt();
        return "ok";
    } catch (error) {
        return error.code;
    }
}

async function sendEveryValue(client, sample) {
    const { pawn } = client,
        shown = [];
    pawn.onCall("Shown", (value) => shown.push(value));
    const echo = await pawn.rpc.Keep(sample);
    await until(() => shown.length && pawn.props.kept.flag);
    await report(client, "values", ...[echo, ...shown, pawn.props.kept].map((value) => spell(value) === spell(sample)));
}

async function changeContainers(client) {
    const { pawn } = client;
    const changed = new Promise((resolve) => pawn.onChange("kept", resolve));
    await pawn.rpc.Rearrange();
    const { plaques, counts, tags } = await changed;
    const titles = plaques.map(({ title, year }) => `${title}:${year}`);
    await report(client, "containers", titles, counts.size, counts.get("STYLE_BAROQUE"), [...tags].sort());

    const count = await pawn.rpc.Count(5000);
    await until(() => pawn.props.numbers.length === 5000);
    await report(client, "growth", count, pawn.props.numbers[4999]);
}

async function callBothWays(client) {
    const { pawn } = client;
    const length = await pawn.rpc.Measure("é".repeat(15_000));
    const refusal = await outcome(() => pawn.rpc.Measure(""));
    pawn.onCall("Double", (number) => 2 * number);
    await pawn.rpc.Quiz(21);
    await report(client, "calls", length, refusal, await until(() => pawn.props.answer));
}

async function removeAndMisuse(client, bust) {
    const { pawn } = client;
    const removed = new Promise((resolve) => bust.onRemove(resolve));
    await pawn.rpc.Smash();
    await report(client, "removal", await removed, pawn.props.statue === null, pawn.props.kept.favourite === null);

    const slips = [
        () => pawn.rpc.Count(0),
        () => client.input.action("Dosh", true),
        () => pawn.rpc.Keep(everything(bust)),
    ];
    await report(client, "misuse", ...(await Promise.all(slips.map(outcome))).map((code) => code !== "ok"));
}

async function walk(client) {
    const { pawn, input } = client;
    let led = false,
        corrections = 1;
    for (let walks = 0; walks < WALKS_MAX && corrections; walks++) {
        const before = client.stats;
        await until(() => {
            const tick = client.stats.predictedTicks - before.predictedTicks,
                speed = tick < WALKING_TICKS ? 1 : 0;
            input.move(speed * Math.cos(tick / 9), speed * Math.sin(tick / 9));
            input.look(7.3 * tick);
            input.jump(tick >= 10 && tick <= 12);
            const [drawn, heard] = [pawn.transform().location, pawn.props.location];
            led ||= Math.hypot(drawn.x - heard.x, drawn.y - heard.y, drawn.z - heard.z) > 0.05;
            return tick >= WALKING_TICKS + STANDING_TICKS;
        });
        corrections = client.stats.corrections - before.corrections;
    }
    await report(client, "walk", led, corrections);
}

async function rejoin(client) {
    const { id, pawn } = client;
    await report(client, "restart");
    await until(() => client.stats.rejoins && client.state === "ready" && client.pawn);
    await report(client, "rejoin", client.id === id, pawn.removed, await client.pawn.rpc.Measure("back"));
}

export async function conform(options) {
    const client = await connect({ ticket: localTickets(), conditions: { latencyMs: LATENCY_MS }, ...options });
    const { pawn } = client;
    const welcome = await new Promise((resolve) => client.controller.onCall("Welcome", resolve));
    await report(client, "join", pawn.className, pawn.owned, welcome);

    await pawn.rpc.Carve();
    const bust = await until(() => pawn.props.statue);
    await report(client, "reference", bust.className, bust.props.polish, bust.props.attach_parent === pawn, bust.owned);
    await sendEveryValue(client, everything(bust));
    await changeContainers(client);
    await callBothWays(client);
    await removeAndMisuse(client, bust);
    client.input.axis("Lean", -1);
    await report(client, "input", await until(() => pawn.props.lean));
    await walk(client);
    await rejoin(client);
    await client.pawn.rpc.Measure("goodbye");
    client.close();
}
