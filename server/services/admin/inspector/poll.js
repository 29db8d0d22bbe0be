// Keeping a panel fresh, and marking it when it is not.

const LATE_MS = 2000;
const WAIT_MAX_MS = 1000;
const CHECK_MS = 250;

/** Runs `step` again and again, never two at once, and not while the tab is hidden. */
export class Poll {
  /** @param {number} periodMs @param {HTMLElement[]} panels those that it fills @param {() => Promise<void>} step */
  constructor(periodMs, panels, step) {
    this.periodMs = periodMs;
    this.panels = panels;
    this.step = step;
    this.freshMs = performance.now();
    /** @type {number | null} */
    this.startedMs = null;
    this.hasFailed = false;
    this.isHurried = false;
    this.wake = () => {};
    setInterval(() => this.mark(), CHECK_MS);
    document.addEventListener("visibilitychange", this.hurry);
    queueMicrotask(() => this.run()); // so that `step` may use this object
  }

  /** Has it run as soon as it can. */
  hurry = () => {
    this.isHurried = true;
    this.mark();
    this.wake();
  };

  /** Whether the last request failed, or the present one is overdue. */
  isUnanswered() {
    return this.hasFailed || (this.startedMs !== null && performance.now() - this.startedMs > LATE_MS);
  }

  mark() {
    const isStale = this.hasFailed || performance.now() - this.freshMs > this.periodMs + LATE_MS;
    for (const panel of this.panels) panel.classList.toggle("stale", isStale);
  }

  async once() {
    this.startedMs = performance.now();
    try {
      await this.step();
      this.freshMs = performance.now();
      this.hasFailed = false;
    } catch (error) {
      if (!this.hasFailed) console.warn(error);
      this.hasFailed = true;
    }
    const tookMs = performance.now() - this.startedMs;
    this.startedMs = null;
    this.mark();
    return tookMs;
  }

  async run() {
    for (;;) {
      this.isHurried = false;
      const tookMs = document.hidden ? 0 : await this.once();
      if (this.isHurried) continue;
      // A daemon that is slow to answer is asked less often.
      const restMs = this.hasFailed ? WAIT_MAX_MS / 2 : Math.min(tookMs, WAIT_MAX_MS);
      await new Promise((resolve) => {
        this.wake = () => resolve(undefined);
        setTimeout(this.wake, Math.max(this.periodMs - tookMs, restMs));
      });
    }
  }
}
