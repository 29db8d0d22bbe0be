// Plots thousands of small squares straight into pixels. A canvas would spend a drawing call on each.

export class PixelPlot {
  constructor() {
    this.canvas = document.createElement("canvas");
    this.image = new ImageData(1, 1);
    this.pixels = new Uint32Array(this.image.data.buffer);
  }

  /** @param {number} width @param {number} height */
  clear(width, height) {
    if (width !== this.image.width || height !== this.image.height) {
      Object.assign(this.canvas, { width, height });
      this.image = new ImageData(width, height);
      this.pixels = new Uint32Array(this.image.data.buffer);
    }
    this.pixels.fill(0);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} half pixels
   * @param {number} ink from inkOf
   * @param {number} alpha
   */
  plot(x, y, half, ink, alpha) {
    const { width, height } = this.image;
    const [left, top] = [Math.round(x) - half, Math.round(y) - half];
    const pixel = (ink | ((alpha * 255) << 24)) >>> 0;
    for (let row = Math.max(0, top); row < Math.min(height, top + 2 * half); row++) {
      for (let column = Math.max(0, left); column < Math.min(width, left + 2 * half); column++) {
        const at = row * width + column;
        if (pixel >>> 24 >= this.pixels[at] >>> 24) this.pixels[at] = pixel; // what is dimmed hides nothing
      }
    }
  }

  /** @param {CanvasRenderingContext2D} context */
  drawOnto(context) {
    this.canvas.getContext("2d")?.putImageData(this.image, 0, 0);
    context.imageSmoothingEnabled = false;
    context.drawImage(this.canvas, 0, 0);
  }
}

/**
 * A colour such as "#60a5fa", in the order of an image's bytes.
 * @param {string} colour
 */
export function inkOf(colour) {
  const rgb = parseInt(colour.slice(1), 16);
  return (rgb >> 16) | (rgb & 0xff00) | ((rgb & 0xff) << 16);
}
