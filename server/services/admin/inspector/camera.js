// Which part of the world the map shows. X runs to the right and Y upwards, as seen from above.

/** @typedef {{x: number, y: number}} Point */

const SCALE_MIN = 0.002;
const SCALE_MAX = 200;

export class Camera {
  constructor() {
    this.x = 0;
    this.y = 0;
    this.scale = 5; // pixels for a metre
    this.width = 1;
    this.height = 1;
  }

  /** @param {number} x */
  screenX(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  /** @param {number} y */
  screenY(y) {
    return (this.y - y) * this.scale + this.height / 2;
  }

  /** @param {Point} pixel @returns {Point} */
  toWorld({ x, y }) {
    return { x: this.x + (x - this.width / 2) / this.scale, y: this.y - (y - this.height / 2) / this.scale };
  }

  /** It differs whenever what is in view does. */
  describe() {
    return [this.x, this.y, this.scale, this.width, this.height].join();
  }

  /** @param {number} dx @param {number} dy pixels */
  pan(dx, dy) {
    this.x -= dx / this.scale;
    this.y += dy / this.scale;
  }

  /**
   * What is under `pixel` stays there.
   * @param {number} factor
   * @param {Point} pixel
   */
  zoom(factor, pixel = { x: this.width / 2, y: this.height / 2 }) {
    const before = this.toWorld(pixel);
    this.scale = Math.min(SCALE_MAX, Math.max(SCALE_MIN, this.scale * factor));
    const after = this.toWorld(pixel);
    this.x += before.x - after.x;
    this.y += before.y - after.y;
  }

  /** @param {Point[]} points */
  fit(points) {
    if (points.length === 0) return;
    let [left, right, bottom, top] = [Infinity, -Infinity, Infinity, -Infinity];
    for (const { x, y } of points) {
      [left, right, bottom, top] = [Math.min(left, x), Math.max(right, x), Math.min(bottom, y), Math.max(top, y)];
    }
    this.x = (left + right) / 2;
    this.y = (bottom + top) / 2;
    const scale = 0.87 * Math.min(this.width / Math.max(20, right - left), this.height / Math.max(20, top - bottom));
    this.zoom(scale / this.scale);
  }

  /**
   * Centres on it, unless it is well in view.
   * @param {Point} point
   */
  reveal({ x, y }) {
    const inView =
      Math.abs(x - this.x) * this.scale < this.width * 0.45 && Math.abs(y - this.y) * this.scale < this.height * 0.45;
    if (!inView) Object.assign(this, { x, y });
  }
}
