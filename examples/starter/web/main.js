// The game from above. Each tab is a player: open two. `make types` writes the game's types, for your editor and tsc.
import { connect, localTickets } from "troupe-client";
import { drawLevel } from "./level.js";

const PIXELS_PER_M = 40;
const status = document.querySelector("p");
const canvas = document.querySelector("canvas");
const context = canvas.getContext("2d");
addEventListener("error", ({ message }) => (status.textContent = message));

// Players get their tickets from your backend. `troupe web` gives them to anyone on this machine.
// A tab is the same player after a reload, and so keeps its player data. To choose one, open /?id=7&name=Ada
const asked = new URLSearchParams(location.search);
sessionStorage.clientId ??= 1 + Math.floor(Math.random() * 1e12);
const clientId = asked.get("id") ?? sessionStorage.clientId;
const name = asked.get("name") ?? `Guest ${clientId.slice(-2)}`;
/** @type {import("troupe-client").Client<import("./game").Game>} */
const client = await connect({ ticket: localTickets({ name, clientId }) }).catch((error) => {
    status.textContent = error.message;
    throw error;
});
status.textContent = "The arrow keys walk, and space waves.";
client.on("close", ({ reason }) => (status.textContent = reason));

const keys = new Set();
function steer() {
    const held = (key) => Number(keys.has(key));
    client.input.move(held("ArrowRight") - held("ArrowLeft"), held("ArrowUp") - held("ArrowDown"));
}
addEventListener("keydown", ({ key, repeat }) => {
    keys.add(key);
    steer();
    if (key === " " && !repeat) client.pawn?.as("Hero")?.rpc.Wave().catch(console.warn);
});
addEventListener("keyup", ({ key }) => {
    keys.delete(key);
    steer();
});
addEventListener("blur", () => {
    keys.clear();
    steer();
});

// The view follows this player's pawn. transform() is predicted for that, and interpolated for everything else.
let camera = { x: 0, y: 0 };
const onScreen = ({ x, y }) => [
    canvas.width / 2 + (x - camera.x) * PIXELS_PER_M,
    canvas.height / 2 - (y - camera.y) * PIXELS_PER_M,
];

function dot(actor, colour, text) {
    const at = actor.transform()?.location;
    if (!at) return;
    const [x, y] = onScreen(at);
    context.fillStyle = colour;
    context.beginPath();
    context.arc(x, y, 0.4 * PIXELS_PER_M, 0, 2 * Math.PI);
    context.fill();
    context.fillText(text, x, y - 0.6 * PIXELS_PER_M);
}

const painters = [
    () => drawLevel(client.level, context, onScreen({ x: 0, y: 0 }), PIXELS_PER_M),
    () => {
        for (const gem of client.all("Gem")) if (!gem.props.is_taken) dot(gem, "#e07bff", "a gem");
    },
    () => {
        for (const hero of client.all("Hero")) {
            const { player_state, waves } = hero.props;
            dot(hero, hero.owned ? "#5ef0a5" : "#4db8ff", `${player_state?.props.player_name ?? ""}, waves: ${waves}`);
        }
    },
];

requestAnimationFrame(function frame() {
    Object.assign(canvas, { width: innerWidth, height: innerHeight });
    Object.assign(context, { font: "15px system-ui, sans-serif", textAlign: "center" });
    camera = client.pawn?.transform()?.location ?? camera;
    const [x, y] = onScreen({ x: 0, y: 0 });
    canvas.style.backgroundPosition = `${x}px ${y}px`;
    for (const paint of painters) paint();
    requestAnimationFrame(frame);
});
