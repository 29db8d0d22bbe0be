// The game from above. Each tab is a player: open two. `make types` writes the game's types, for your editor and tsc.
import { connect, localTickets } from "troupe-client";

const PIXELS_PER_M = 40;
const status = document.querySelector("p");
const canvas = document.querySelector("canvas");
const context = canvas.getContext("2d");

// Players get their tickets from your backend. `troupe web` gives them to anyone on this machine.
const name = new URLSearchParams(location.search).get("name") ?? `Guest ${Math.ceil(Math.random() * 99)}`;
/** @type {import("troupe-client").Client<import("./game").Game>} */
const client = await connect({ ticket: localTickets({ name }) }).catch((error) => {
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

// transform() is predicted for this player's hero, and interpolated for everything else.
function dot(actor, colour, text) {
    const at = actor.transform()?.location;
    if (!at) return;
    const x = canvas.width / 2 + at.x * PIXELS_PER_M,
        y = canvas.height / 2 - at.y * PIXELS_PER_M;
    context.fillStyle = colour;
    context.beginPath();
    context.arc(x, y, 0.4 * PIXELS_PER_M, 0, 2 * Math.PI);
    context.fill();
    context.fillText(text, x, y - 0.6 * PIXELS_PER_M);
}

const painters = [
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
    for (const paint of painters) paint();
    requestAnimationFrame(frame);
});
