/** Colours, and the few shapes that everything is drawn from. Sizes are in metres. */
import type { Team } from "./arena.js";
import type { Point } from "./camera.js";

export type Context = CanvasRenderingContext2D;

export const TEAM_COLOURS: Record<Team, string> = { TEAM_RED: "#ff6275", TEAM_BLUE: "#4db8ff", TEAM_NONE: "#b9c5de" };
export const GOLD = "#ffd45e",
    GREEN = "#5ef0a5",
    WHITE = "#ffffff";
/** Above a fighter's feet: where it shoots from. */
export const GUN_HEIGHT_M = 1.6;

export function disc(context: Context, at: Point, radius: number, colour: string, squash = 1): void {
    context.fillStyle = colour;
    context.beginPath();
    context.ellipse(at.x, at.y, radius, radius * squash, 0, 0, 2 * Math.PI);
    context.fill();
}

export function ring(context: Context, at: Point, radius: number, colour: string, width: number): void {
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.beginPath();
    context.arc(at.x, at.y, radius, 0, 2 * Math.PI);
    context.stroke();
}

export function line(context: Context, from: Point, to: Point, colour: string, width: number): void {
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.lineCap = "round";
    context.beginPath();
    context.moveTo(from.x, from.y);
    context.lineTo(to.x, to.y);
    context.stroke();
}

export function box(context: Context, x: number, y: number, width: number, height: number, colour: string): void {
    context.fillStyle = colour;
    context.fillRect(x, y, width, height);
}

const glows = new Map<string, HTMLCanvasElement>();

/** A soft light, from a picture that is made once for each colour. */
export function glow(context: Context, at: Point, radius: number, colour: string): void {
    let picture = glows.get(colour);
    if (!picture) {
        picture = Object.assign(document.createElement("canvas"), { width: 64, height: 64 });
        const brush = picture.getContext("2d")!,
            fade = brush.createRadialGradient(32, 32, 0, 32, 32, 32);
        fade.addColorStop(0, `${colour}88`);
        fade.addColorStop(0.4, `${colour}2a`);
        fade.addColorStop(1, `${colour}00`);
        brush.fillStyle = fade;
        brush.fillRect(0, 0, 64, 64);
        glows.set(colour, picture);
    }
    context.drawImage(picture, at.x - radius, at.y - radius, 2 * radius, 2 * radius);
}

/** Browsers round tiny font sizes, so this draws a normal one and scales it. */
export function label(context: Context, text: string, at: Point, size: number, colour: string): void {
    context.save();
    context.translate(at.x, at.y);
    context.scale(size / 16, size / 16);
    context.font = "600 16px system-ui, sans-serif";
    context.textAlign = "center";
    context.fillStyle = colour;
    context.fillText(text, 0, 0, 160);
    context.restore();
}

/** `metres` from a point on the screen, in the direction of a yaw. */
export function ahead(from: Point, yaw: number, metres: number): Point {
    const radians = (yaw * Math.PI) / 180;
    return { x: from.x + Math.cos(radians) * metres, y: from.y - Math.sin(radians) * metres };
}
