/** The arena in a browser: joins, then steers and draws once a frame. */
import { type Client, connect, localTickets, type TransportName } from "troupe-client";
import type { Game } from "./arena.js";
import { Camera } from "./camera.js";
import { Controls } from "./controls.js";
import { Effects, watchForEffects } from "./effects.js";
import { element, Hud, showBanner } from "./hud.js";
import { NetworkPanel } from "./network.js";
import { drawMap, drawScene } from "./scene.js";

const FRAME_MAX_S = 0.1;

function play(client: Client<Game>): void {
    const canvas = element<HTMLCanvasElement>("view"),
        map = element<HTMLCanvasElement>("map");
    const camera = new Camera(canvas);
    const controls = new Controls(client, canvas, camera);
    const effects = new Effects();
    const hud = new Hud(client);
    const network = new NetworkPanel(client);
    watchForEffects(client, effects, camera);

    let lastMs = performance.now();
    const frame = (nowMs: number): void => {
        const seconds = Math.min(Math.max(nowMs - lastMs, 0) / 1000, FRAME_MAX_S);
        lastMs = nowMs;
        const own = client.pawn?.transform()?.location;
        camera.follow(own, seconds);
        controls.steer(own);
        effects.advance(seconds);
        drawScene(client, camera, effects, nowMs / 1000);
        controls.drawSticks();
        drawMap(client, map);
        hud.update(nowMs);
        network.update(nowMs);
        requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
}

const query = new URLSearchParams(location.search);
const transport = query.get("transport") as TransportName | null;
connect<Game>({
    ticket: localTickets({ name: query.get("name") ?? undefined }),
    transports: transport ? [transport] : undefined,
}).then(
    (client) => {
        Object.assign(window, { client }); // to explore in the console
        play(client);
    },
    (error: Error) => showBanner("Cannot join", error.message),
);
