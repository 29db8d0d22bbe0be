/** An oblique view from above: north is up, and height also moves things up the screen. */
import type { Vec3 } from "troupe-client";

export interface Point {
    x: number;
    y: number;
}

/** How far up the screen a metre of height goes, in metres. */
export const TILT = 0.45;
/** Of the screen's diagonal. Half of it is well within the distance at which fighters stay relevant. */
const VIEW_M = 50;
const FOLLOW_PER_S = 9;
const CUT_M = 15;

export class Camera {
    readonly context: CanvasRenderingContext2D;
    /** Metres from the centre to the screen's edges. */
    halfWidth = 1;
    halfHeight = 1;
    centre: Point = { x: Infinity, y: 0 };
    private shakeM = 0;

    constructor(private readonly canvas: HTMLCanvasElement) {
        this.context = canvas.getContext("2d", { alpha: false })!;
    }

    private get pixelsPerM(): number {
        return Math.hypot(this.canvas.clientWidth, this.canvas.clientHeight) / VIEW_M;
    }

    shake(metres: number): void {
        if (!matchMedia("(prefers-reduced-motion)").matches) this.shakeM = Math.max(this.shakeM, metres);
    }

    follow(target: Vec3 | undefined, seconds: number): void {
        const goal = target ?? (Number.isFinite(this.centre.x) ? this.centre : { x: 0, y: 0 });
        const share = 1 - Math.exp(-FOLLOW_PER_S * seconds);
        const dx = goal.x - this.centre.x,
            dy = goal.y - this.centre.y;
        const isFar = Math.hypot(dx, dy) > CUT_M;
        this.centre = isFar
            ? { x: goal.x, y: goal.y }
            : { x: this.centre.x + dx * share, y: this.centre.y + dy * share };
        this.shakeM *= Math.exp(-12 * seconds);
    }

    /** From here on the context draws in metres, at the points that `project` gives. */
    begin(): void {
        const { canvas, pixelsPerM } = this;
        const density = Math.min(devicePixelRatio, 2),
            scale = pixelsPerM * density;
        const width = Math.round(canvas.clientWidth * density),
            height = Math.round(canvas.clientHeight * density);
        if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
        this.halfWidth = width / scale / 2;
        this.halfHeight = height / scale / 2;
        const jolt = (): number => (Math.random() - 0.5) * this.shakeM;
        this.context.setTransform(
            scale,
            0,
            0,
            scale,
            width / 2 - (this.centre.x + jolt()) * scale,
            height / 2 + (this.centre.y + jolt()) * scale,
        );
    }

    /** From here on it draws in the page's pixels. */
    beginOverlay(): void {
        const density = this.canvas.width / this.canvas.clientWidth;
        this.context.setTransform(density, 0, 0, density, 0, 0);
    }

    sees(at: Vec3, marginM: number): boolean {
        return (
            Math.abs(at.x - this.centre.x) < this.halfWidth + marginM &&
            Math.abs(at.y - this.centre.y) < this.halfHeight + marginM
        );
    }

    /** The place at that height which lies under a point of the page. */
    unproject(page: Point, z: number): Point {
        return {
            x: this.centre.x + (page.x - this.canvas.clientWidth / 2) / this.pixelsPerM,
            y: this.centre.y - (page.y - this.canvas.clientHeight / 2) / this.pixelsPerM - z * TILT,
        };
    }
}

export function project(at: Vec3, above = 0): Point {
    return { x: at.x, y: -at.y - (at.z + above) * TILT };
}
