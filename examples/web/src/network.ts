/** The connection's figures, and sliders that make it worse. */
import type { Client, Stats } from "troupe-client";
import type { Game } from "./arena.js";
import { element, setText } from "./hud.js";
import { box, GOLD, GREEN } from "./paint.js";

const SAMPLE_MS = 250;
const SAMPLES_MAX = 38;
const SAMPLES_PER_RATE = 4;
const NAMES = { webtransport: "WebTransport", websocket: "WebSocket" };

export class NetworkPanel {
    private readonly samples: (Stats & { atMs: number })[] = [];

    constructor(private readonly client: Client<Game>) {
        const lag = element<HTMLInputElement>("lag"),
            loss = element<HTMLInputElement>("loss");
        for (const slider of [lag, loss]) {
            slider.addEventListener("change", () => slider.blur());
            slider.addEventListener("input", () => {
                client.simulate({ latencyMs: lag.valueAsNumber, lossPercent: loss.valueAsNumber });
                setText("lag-text", `${lag.value} ms`);
                setText("loss-text", `${loss.value}%`);
            });
        }
    }

    update(nowMs: number): void {
        const { samples, client } = this;
        if (nowMs - (samples[samples.length - 1]?.atMs ?? -Infinity) < SAMPLE_MS) return;
        const now = { ...client.stats, atMs: nowMs },
            then = samples[Math.max(samples.length - SAMPLES_PER_RATE, 0)] ?? now;
        if (samples.push(now) > SAMPLES_MAX) samples.shift();

        const rate = (bytes: number): string => (bytes / Math.max(now.atMs - then.atMs, 1)).toFixed(1);
        setText("transport", client.state === "ready" ? NAMES[client.transport] : client.state);
        setText("rtt", `${now.rttMs.toFixed(0)} ms`);
        setText(
            "traffic",
            `${rate(now.bytesReceived - then.bytesReceived)} / ${rate(now.bytesSent - then.bytesSent)} kB/s`,
        );
        setText("replicas", now.replicas);
        setText("corrections", now.corrections);
        this.drawChart(element<HTMLCanvasElement>("rtt-chart"));
    }

    private drawChart(canvas: HTMLCanvasElement): void {
        const context = canvas.getContext("2d")!,
            step = canvas.width / SAMPLES_MAX;
        const fullMs = Math.max(60, ...this.samples.map(({ rttMs }) => rttMs));
        context.clearRect(0, 0, canvas.width, canvas.height);
        this.samples.forEach(({ rttMs }, i) => {
            const height = Math.max((rttMs / fullMs) * canvas.height, 3);
            box(context, i * step, canvas.height - height, step - 3, height, `${rttMs > 120 ? GOLD : GREEN}99`);
        });
    }
}
