/** Keys and mouse, or two thumbs: the left half of the screen is a stick that moves, and the right aims and fires. */
import type { Client, Vec3 } from "troupe-client";
import type { Game } from "./arena.js";
import type { Camera, Point } from "./camera.js";
import { element } from "./hud.js";
import { disc, GUN_HEIGHT_M, ring } from "./paint.js";
import { allowSound, playSound, toggleMute } from "./sound.js";

interface Stick {
    pointerId: number;
    origin: Point;
    at: Point;
}

const STICK_REACH_PX = 50;
const STICK_FIRES_BEYOND = 0.4;
/** As the server's fighter.c has them. The reload is a little longer, so that the server is always ready. */
const BOLT = { speed: 25, radius: 0.1, muzzleM: 0.6, eyesM: 1.6, reloadMs: 470 };
const RAIL_RELOAD_MS = 1070;
const DIRECTIONS: Record<string, readonly [number, number] | undefined> = {
    KeyW: [0, 1],
    KeyA: [-1, 0],
    KeyS: [0, -1],
    KeyD: [1, 0],
    ArrowUp: [0, 1],
    ArrowLeft: [-1, 0],
    ArrowDown: [0, -1],
    ArrowRight: [1, 0],
};

/** In world axes, and no longer than 1. */
function deflection({ origin, at }: Stick): Point {
    const x = at.x - origin.x,
        y = origin.y - at.y,
        reach = Math.max(Math.hypot(x, y), STICK_REACH_PX);
    return { x: x / reach, y: y / reach };
}

export class Controls {
    private readonly keys = new Set<string>();
    private mouse?: Point;
    private yaw = 0;
    private holdsFire = false;
    private hasPulledTrigger = false;
    private reloadedMs = 0;
    private sticks: { move?: Stick; aim?: Stick } = {};

    constructor(
        private readonly client: Client<Game>,
        canvas: HTMLCanvasElement,
        private readonly camera: Camera,
    ) {
        addEventListener("keydown", (event) => this.onKey(event, true));
        addEventListener("keyup", (event) => this.onKey(event, false));
        addEventListener("blur", () => this.releaseAll());
        addEventListener("contextmenu", (event) => event.preventDefault());
        element("chat-input").addEventListener("focus", () => this.releaseAll());
        canvas.addEventListener("pointerdown", (event) => this.onPress(event));
        addEventListener("pointermove", (event) => this.onMove(event));
        addEventListener("pointerup", (event) => this.onRelease(event));
        addEventListener("pointercancel", (event) => this.onRelease(event));
        // Pointer events tell only of a mouse's first button.
        canvas.addEventListener("mousedown", (event) => this.onButton(event, true));
        addEventListener("mouseup", (event) => this.onButton(event, false));

        const { input } = client;
        this.bindButton("rail", (held) => this.holdRail(held));
        this.bindButton("medkit", (held) => input.action("Use", held));
        this.bindButton("jump", (held) => input.jump(held));
    }

    /** `own` is where the player's fighter is drawn. */
    steer(own: Vec3 | undefined): void {
        const { input } = this.client,
            { move, aim } = this.sticks;
        const heading = move ? deflection(move) : { x: 0, y: 0 };
        for (const key of this.keys) {
            heading.x += DIRECTIONS[key]![0];
            heading.y += DIRECTIONS[key]![1];
        }
        input.move(heading.x, heading.y);

        let towards = aim ? deflection(aim) : heading;
        if (aim) this.holdsFire = Math.hypot(towards.x, towards.y) > STICK_FIRES_BEYOND;
        if (this.mouse && own) {
            const target = this.camera.unproject(this.mouse, own.z + GUN_HEIGHT_M);
            towards = { x: target.x - own.x, y: target.y - own.y };
        }
        this.yaw = this.client.takeServerLook()?.yaw ?? this.yaw;
        if (towards.x || towards.y) this.yaw = (Math.atan2(towards.y, towards.x) * 180) / Math.PI;
        input.look(this.yaw);
        if (own && (this.holdsFire || this.hasPulledTrigger)) this.fire(own);
        this.hasPulledTrigger = false;
    }

    /** Each shot is one press, so the bolt that is predicted here and the server's belong to the same input. */
    private fire(own: Vec3): void {
        const { client, yaw } = this;
        if (performance.now() < this.reloadedMs || client.state !== "ready") return;
        this.reloadedMs = performance.now() + BOLT.reloadMs;
        client.input.action("Fire", true);
        client.input.action("Fire", false);
        const isInPlay = client.gameState?.as("ArenaState")?.props.match_state === "InProgress";
        if (!isInPlay || !client.pawn?.as("Fighter")?.props.health || !client.renderTick) return;
        playSound("shot", 1);

        const radians = (yaw * Math.PI) / 180;
        const location = {
            x: own.x + BOLT.muzzleM * Math.cos(radians),
            y: own.y + BOLT.muzzleM * Math.sin(radians),
            z: own.z + BOLT.eyesM,
        };
        client.predictSpawn("Bolt", { location, yaw, speed: BOLT.speed, radius: BOLT.radius });
    }

    drawSticks(): void {
        const { context } = this.camera;
        this.camera.beginOverlay();
        for (const stick of [this.sticks.move, this.sticks.aim]) {
            if (!stick) continue;
            const { x, y } = deflection(stick),
                { origin } = stick;
            ring(context, origin, STICK_REACH_PX, "#ffffff44", 2);
            disc(context, { x: origin.x + x * STICK_REACH_PX, y: origin.y - y * STICK_REACH_PX }, 22, "#ffffff55");
        }
    }

    /** The server reloads after a rail shot too, and would refuse the bolts that were shown meanwhile. */
    private holdRail(held: boolean): void {
        this.client.input.action("Rail", held);
        const hasCell = this.client.pawn?.as("Fighter")?.props.inventory.has("ITEM_RAIL_CELL");
        if (held && hasCell && performance.now() >= this.reloadedMs)
            this.reloadedMs = performance.now() + RAIL_RELOAD_MS;
    }

    private bindButton(id: string, set: (held: boolean) => void): void {
        const button = element(id);
        button.addEventListener("pointerdown", (event) => {
            event.preventDefault();
            set(true);
        });
        for (const type of ["pointerup", "pointerleave"]) button.addEventListener(type, () => set(false));
    }

    private onKey(event: KeyboardEvent, held: boolean): void {
        if (event.target === element("chat-input") || (held && (event.ctrlKey || event.metaKey || event.altKey)))
            return;
        allowSound();
        const { code } = event,
            { input } = this.client;
        if (DIRECTIONS[code]) this.keys[held ? "add" : "delete"](code);
        else if (code === "Space") input.jump(held);
        else if (code === "KeyE") input.action("Use", held);
        else if (code === "KeyQ") this.holdRail(held);
        else if (code === "Tab") element("scores").classList.toggle("full", held);
        else if (code === "KeyM" && held && !event.repeat) toggleMute();
        else if (event.key === "Enter" && held) element("chat-input").focus();
        else return;
        event.preventDefault();
    }

    private onButton({ button }: MouseEvent, held: boolean): void {
        if (button === 2) this.holdRail(held);
        if (button !== 0) return;
        this.holdsFire = held;
        this.hasPulledTrigger ||= held;
    }

    private onPress(event: PointerEvent): void {
        allowSound();
        if (event.pointerType === "mouse") return;
        event.preventDefault();
        this.mouse = undefined;
        const at = { x: event.clientX, y: event.clientY };
        this.sticks[at.x < innerWidth / 2 ? "move" : "aim"] = { pointerId: event.pointerId, origin: at, at };
    }

    private onMove({ pointerType, pointerId, clientX: x, clientY: y }: PointerEvent): void {
        if (pointerType === "mouse") this.mouse = { x, y };
        for (const stick of [this.sticks.move, this.sticks.aim])
            if (stick?.pointerId === pointerId) stick.at = { x, y };
    }

    private onRelease({ pointerId }: PointerEvent): void {
        if (this.sticks.move?.pointerId === pointerId) this.sticks.move = undefined;
        if (this.sticks.aim?.pointerId !== pointerId) return;
        this.sticks.aim = undefined;
        this.holdsFire = false;
    }

    /** Input holds until it is changed, and a hidden tab has no frames in which to change it. */
    private releaseAll(): void {
        const { input } = this.client;
        this.keys.clear();
        this.sticks = {};
        input.move(0, 0);
        input.jump(false);
        this.holdsFire = false;
        for (const action of ["Rail", "Use"] as const) input.action(action, false);
        element("scores").classList.remove("full");
    }
}
