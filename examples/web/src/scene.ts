/** Draws the world from the actors that the client holds. Nothing here keeps any state of the game's. */
import type { Actor, AnyGame, Client, Transform, Vec3 } from "troupe-client";
import type { Bolt, Fighter, Game, Pickup, Wall } from "./arena.js";
import { type Camera, project, TILT } from "./camera.js";
import type { Effects } from "./effects.js";
import {
    ahead,
    box,
    type Context,
    disc,
    glow,
    GOLD,
    GREEN,
    GUN_HEIGHT_M,
    label,
    line,
    ring,
    TEAM_COLOURS,
    WHITE,
} from "./paint.js";

const HALF_WIDTH_M = 70,
    HALF_HEIGHT_M = 50,
    TILE_M = 4;

/** A class from a node graph, which the generated types do not know. */
export function asTrap(actor: Actor<Game>): AnyGame["classes"][string] | null {
    return actor.className === "SpikeTrap" ? (actor as unknown as AnyGame["classes"][string]) : null;
}

function drawFloor(context: Context, { centre, halfWidth, halfHeight }: Camera): void {
    box(
        context,
        centre.x - halfWidth - 1,
        -centre.y - halfHeight - 1,
        2 * halfWidth + 2,
        2 * halfHeight + 2,
        "#070a14",
    );
    const left = Math.max(centre.x - halfWidth - 1, -HALF_WIDTH_M),
        right = Math.min(centre.x + halfWidth + 1, HALF_WIDTH_M);
    const top = Math.max(-centre.y - halfHeight - 1, -HALF_HEIGHT_M),
        bottom = Math.min(halfHeight - centre.y + 1, HALF_HEIGHT_M);
    for (let x = Math.floor((left - 2) / TILE_M) * TILE_M + 2; x < right; x += TILE_M) {
        const side = x / HALF_WIDTH_M;
        const red = 20 + Math.max(-side, 0) * 20,
            blue = 42 + side * 12;
        for (let y = Math.floor((top - 2) / TILE_M) * TILE_M + 2; y < bottom; y += TILE_M) {
            const shade = ((x + y) / TILE_M) % 2 ? 0 : 3;
            box(
                context,
                x + 0.04,
                y + 0.04,
                TILE_M - 0.08,
                TILE_M - 0.08,
                `rgb(${red + shade} ${25 + side * 4 + shade} ${blue + shade})`,
            );
        }
    }
    ring(context, { x: 0, y: 0 }, 5, "#ffd45e30", 0.15);
}

function drawWall(context: Context, wall: Wall, at: Vec3): void {
    const { size } = wall.props;
    const left = at.x - size.x / 2,
        foot = project(at, -size.z / 2).y + size.y / 2,
        rise = size.z * TILT;
    const isDoor = wall.is("Door"),
        isPlatform = wall.is("Platform");
    if (wall.as("Door")?.props.open) return box(context, left, foot - size.y, size.x, size.y, "#5ef0a530");

    box(context, left + 0.35, -at.y - size.y / 2 + 0.35, size.x, size.y, "#00000048");
    box(context, left, foot - rise, size.x, rise, isDoor ? "#1c5c48" : "#1d2647");
    box(context, left, foot - rise - size.y, size.x, size.y, isDoor ? "#2c9470" : isPlatform ? "#4a4531" : "#34426f");
    context.strokeStyle = isDoor ? GREEN : isPlatform ? GOLD : "#6d83c9";
    context.lineWidth = 0.07;
    context.strokeRect(left, foot - rise - size.y, size.x, size.y);
}

function drawPickup(context: Context, pickup: Pickup, at: Vec3, timeS: number): void {
    const colour = pickup.props.item === "ITEM_MEDKIT" ? GREEN : GOLD;
    ring(context, project({ ...at, z: 0 }), 0.9, `${colour}44`, 0.08);
    if (!pickup.props.available) return;

    const { x, y } = project(at, 0.4 + 0.3 * Math.sin(timeS * 3 + at.x));
    glow(context, { x, y }, 2.2, colour);
    if (pickup.props.item === "ITEM_MEDKIT") {
        box(context, x - 0.45, y - 0.15, 0.9, 0.3, colour);
        box(context, x - 0.15, y - 0.45, 0.3, 0.9, colour);
        return;
    }
    context.fillStyle = colour;
    context.beginPath();
    for (const [dx, dy] of [
        [0.2, -0.6],
        [-0.38, 0.1],
        [-0.04, 0.1],
        [-0.2, 0.6],
        [0.38, -0.1],
        [0.04, -0.1],
    ] as const) {
        context.lineTo(x + dx, y + dy);
    }
    context.fill();
}

function drawTrap(context: Context, at: Vec3, isArmed: boolean): void {
    const centre = project(at);
    ring(context, centre, 2, isArmed ? "#ff9d4d55" : "#ff9d4d", 0.1);
    for (let yaw = 0; yaw < 360; yaw += 45) {
        const base = ahead(centre, yaw, 1.2);
        line(context, base, { x: base.x, y: base.y - (isArmed ? 0.05 : 0.6) }, isArmed ? "#8a6a50" : "#ffe0c2", 0.16);
    }
}

function drawFighter(context: Context, fighter: Fighter, { location, rotation }: Transform, effects: Effects): void {
    const colour = TEAM_COLOURS[fighter.props.team],
        isOwn = fighter.role === "autonomous";
    const body = effects.isFlashing(fighter) ? WHITE : colour;
    const head = project(location, GUN_HEIGHT_M),
        feet = project(location, 0.5);
    glow(context, project(location), isOwn ? 3.2 : 1.8, colour);
    disc(context, project({ ...location, z: 0 }, -0.2), 0.55, "#00000066", 0.6);
    if (isOwn) {
        ring(context, project(location), 0.95, "#ffffffaa", 0.06);
        line(context, ahead(head, rotation.yaw, 1.4), ahead(head, rotation.yaw, 9), "#ffffff22", 0.05);
    }
    line(context, feet, head, "#0a0e1a", 1.04);
    line(context, feet, head, `${body}b0`, 0.9);
    line(context, head, ahead(head, rotation.yaw, 0.95), "#0a0e1a", 0.36);
    line(context, head, ahead(head, rotation.yaw, 0.95), "#dbe5fb", 0.22);
    disc(context, head, 0.45, body);
    line(context, ahead(head, rotation.yaw - 38, 0.29), ahead(head, rotation.yaw + 38, 0.29), "#0a0e1a", 0.17);
}

function drawNameplate(context: Context, fighter: Fighter, at: Vec3): void {
    const { health, player_state, team } = fighter.props,
        { x, y } = project(at, 3.6);
    const isOwn = fighter.role === "autonomous";
    label(context, player_state?.props.player_name ?? "", { x, y: y - 0.14 }, 0.4, isOwn ? WHITE : "#b9c5de");
    box(context, x - 0.6, y, 1.2, 0.13, "#000000aa");
    box(context, x - 0.6, y, (1.2 * health) / 100, 0.13, isOwn ? GREEN : TEAM_COLOURS[team]);
}

function drawBolt(context: Context, team: Bolt["props"]["team"], { location, rotation }: Transform): void {
    const tip = project(location),
        colour = TEAM_COLOURS[team];
    glow(context, tip, 1.3, colour);
    line(context, ahead(tip, rotation.yaw, -1.8), tip, `${colour}55`, 0.14);
    line(context, ahead(tip, rotation.yaw, -0.7), tip, colour, 0.24);
    line(context, ahead(tip, rotation.yaw, -0.3), tip, WHITE, 0.12);
}

export function drawScene(client: Client<Game>, camera: Camera, effects: Effects, timeS: number): void {
    const { context } = camera;
    // The painter's algorithm: from north to south by the nearest edge, and whatever stands higher goes later.
    const layers: { order: number; draw: () => void }[] = [];
    for (const actor of client.all("tr_actor")) {
        const place = actor.props.hidden ? null : actor.transform();
        if (!place) continue;
        const at = place.location,
            trap = asTrap(actor);
        const add = (order: number, draw: () => void): unknown => layers.push({ order, draw });
        if (actor.is("Wall")) {
            const isFlat = actor.is("Platform") || actor.as("Door")?.props.open;
            add(isFlat ? -1000 : actor.props.size.y / 2 - at.y, () => drawWall(context, actor, at));
        } else if (!camera.sees(at, 4)) {
            continue;
        } else if (actor.is("Fighter")) {
            add(at.z > 2.5 ? 500 : -at.y, () => drawFighter(context, actor, place, effects));
            add(1000, () => drawNameplate(context, actor, at));
        } else if (actor.is("Bolt")) {
            add(-at.y, () => drawBolt(context, actor.props.team, place));
        } else if (actor.is("Pickup")) {
            add(-at.y, () => drawPickup(context, actor, at, timeS));
        } else if (trap) {
            add(-1000, () => drawTrap(context, at, Boolean(trap.props.armed)));
        }
    }
    const team = client.pawn?.as("Fighter")?.props.team;
    for (const { transform } of client.predictedSpawns) {
        if (team) layers.push({ order: -transform.location.y, draw: () => drawBolt(context, team, transform) });
    }
    camera.begin();
    drawFloor(context, camera);
    for (const { draw } of layers.sort((a, b) => a.order - b.order)) draw();
    effects.draw(context);
}

/** It shows only the fighters that the server finds relevant, so it is also a picture of interest management. */
export function drawMap(client: Client<Game>, canvas: HTMLCanvasElement): void {
    const context = canvas.getContext("2d")!,
        scale = canvas.width / (2 * HALF_WIDTH_M + 10);
    context.resetTransform();
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.setTransform(scale, 0, 0, -scale, canvas.width / 2, canvas.height / 2);
    for (const {
        props: { location: at, size },
    } of client.all("Wall")) {
        box(context, at.x - size.x / 2, at.y - size.y / 2, size.x, size.y, "#53649c");
    }
    for (const { props } of client.all("Pickup")) {
        if (props.available) disc(context, props.location, 1.1, props.item === "ITEM_MEDKIT" ? GREEN : GOLD);
    }
    for (const { props } of client.all("Fighter")) {
        if (!props.hidden) disc(context, props.location, 1.3, TEAM_COLOURS[props.team]);
    }
    const own = client.pawn?.transform()?.location;
    if (own) disc(context, own, 2.2, WHITE);
}
