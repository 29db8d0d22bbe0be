/** Sparks, beams, numbers and sounds: what the client adds when something in the world changes. */
import type { Client, Vec3 } from "troupe-client";
import type { Fighter, Game } from "./arena.js";
import { type Camera, type Point, project } from "./camera.js";
import {
    ahead,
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
import { asTrap } from "./scene.js";
import { playSound, type Sound } from "./sound.js";

/** `progress` runs from 0 to 1. */
type Draw = (context: Context, progress: number) => void;

/** A hidden tab draws no frames, so nothing there would expire. */
const EFFECTS_MAX = 300;
const FLASH_MS = 90;
const OWN_SHOT_M = 2;
const HEARING_M = 22;

export class Effects {
    private active: { ageS: number; lifeS: number; draw: Draw }[] = [];
    private readonly hitAtMs = new WeakMap<Fighter, number>();

    advance(seconds: number): void {
        for (const effect of this.active) effect.ageS += seconds;
        this.active = this.active.filter(({ ageS, lifeS }) => ageS < lifeS);
    }

    draw(context: Context): void {
        for (const { ageS, lifeS, draw } of this.active) {
            context.globalAlpha = 1 - (ageS / lifeS) ** 2;
            draw(context, ageS / lifeS);
        }
        context.globalAlpha = 1;
    }

    flash(fighter: Fighter): void {
        this.hitAtMs.set(fighter, performance.now());
    }

    isFlashing(fighter: Fighter): boolean {
        return performance.now() - (this.hitAtMs.get(fighter) ?? -Infinity) < FLASH_MS;
    }

    sparks(at: Point, colour: string, count: number, reachM: number): void {
        const sparks = Array.from(
            { length: count },
            () => [Math.random() * 360, (0.3 + Math.random()) * reachM] as const,
        );
        this.add(0.2 + reachM / 6, (context, progress) => {
            const travelled = 1 - (1 - progress) ** 3;
            glow(context, at, reachM * 1.5, colour);
            for (const [yaw, metres] of sparks) disc(context, ahead(at, yaw, metres * travelled), 0.1, colour);
        });
    }

    wave(at: Point, colour: string, radiusM: number): void {
        this.add(0.5, (context, progress) => ring(context, at, radiusM * Math.sqrt(progress), colour, 0.12));
    }

    beam(from: Point, to: Point, colour: string): void {
        this.add(0.6, (context, progress) => {
            line(context, from, to, `${colour}55`, 0.7 * (1 - progress) + 0.1);
            line(context, from, to, WHITE, 0.16 * (1 - progress) + 0.02);
        });
    }

    text(at: Point, text: string, colour: string): void {
        this.add(0.8, (context, progress) =>
            label(context, text, { x: at.x + 1, y: at.y - 1.4 * progress }, 0.7, colour),
        );
    }

    private add(lifeS: number, draw: Draw): void {
        if (this.active.length < EFFECTS_MAX && !document.hidden) this.active.push({ ageS: 0, lifeS, draw });
    }
}

export function watchForEffects(client: Client<Game>, effects: Effects, camera: Camera): void {
    const sound = (name: Sound, at: Vec3): void =>
        playSound(name, 1 - Math.hypot(at.x - camera.centre.x, at.y - camera.centre.y) / HEARING_M);

    const onHealth = (fighter: Fighter, health: number, old: number): void => {
        // After a respawn it is somewhere new, and is not yet drawn there.
        const location = old === 0 ? fighter.props.location : (fighter.transform()?.location ?? fighter.props.location);
        const at = project(location, GUN_HEIGHT_M),
            colour = TEAM_COLOURS[fighter.props.team];
        if (old === 0) return effects.wave(at, colour, 2.5);
        effects.text(at, health > old ? `+${health - old}` : `${health - old}`, health > old ? GREEN : GOLD);
        if (health > old) return sound("pickup", location);
        effects.flash(fighter);
        sound(health ? "hit" : "death", location);
        if (fighter.owned) camera.shake(health ? 0.5 : 1.2);
        if (health) return;
        effects.sparks(at, colour, 26, 2.6);
        effects.wave(at, WHITE, 3);
    };

    client.each("Fighter", (fighter) => {
        fighter.onChange("health", (health, old) => onHealth(fighter, health, old));
        fighter.onCall("RailFired", (from, to) => {
            effects.beam(project(from), project(to), GOLD);
            effects.sparks(project(to), GOLD, 12, 1.3);
            sound("rail", from);
            if (fighter.owned) camera.shake(0.4);
        });
    });
    client.each("Bolt", (bolt) => {
        // The player's own shot sounded when it was predicted.
        const { x, y } = bolt.props.location;
        const isOwn =
            client.spawnHandleOf(bolt) !== 0 || Math.hypot(x - camera.centre.x, y - camera.centre.y) < OWN_SHOT_M;
        if (!isOwn) sound("shot", bolt.props.location);
        bolt.onRemove((reason) => {
            const { location, team } = bolt.props;
            if (reason === "destroyed" && camera.sees(location, 2))
                effects.sparks(project(location), TEAM_COLOURS[team], 6, 0.7);
        });
    });
    client.each("Pickup", (pickup) =>
        pickup.onChange("available", (available) => {
            effects.wave(project(pickup.props.location), pickup.props.item === "ITEM_MEDKIT" ? GREEN : GOLD, 1.8);
            if (!available) sound("pickup", pickup.props.location);
        }),
    );
    client.each("tr_actor", (actor) => {
        asTrap(actor)?.onCall("Sprang", () => effects.sparks(project(actor.props.location), "#ff9d4d", 16, 1.8));
    });
}
