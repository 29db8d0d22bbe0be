/** Carries datagrams over WebTransport, or one to a message over WebSocket. Neither queues: what cannot go is lost. */
import { messageOf, TroupeError } from "./errors.js";
import { type FromSession, startSession, type ToSession } from "./session.js";
import type { Ticket } from "./ticket.js";

export type TransportName = "webtransport" | "websocket";

export interface Receiver {
    datagram(bytes: Uint8Array): void;
    failed(reason: string): void;
}

export interface Transport {
    readonly name: TransportName;
    readonly datagramMax: number;
    /** Settles when the connection is open, or has failed. */
    readonly opened: Promise<unknown>;
    receiver?: Receiver;
    send(datagram: Uint8Array): void;
    close(): void;
}

/** Where UDP is blocked, WebTransport hears nothing and takes many seconds to say so. WebSocket starts after this. */
const HEAD_START_MS = 500;
const OPEN_LIMIT_MS = 10_000;
/** Beyond this much unsent, a datagram is dropped. It holds a burst of reliable calls, and no stale input. */
const UNSENT_BYTES_MAX = 64 * 1024;

class WebSocketTransport implements Transport {
    readonly name = "websocket";
    readonly datagramMax = 1225;
    readonly opened: Promise<unknown>;
    receiver?: Receiver;
    private readonly socket: WebSocket;

    constructor(url: string) {
        try {
            this.socket = new WebSocket(url);
        } catch (error) {
            if (!url.startsWith("ws:") || globalThis.location?.protocol !== "https:") throw error;
            throw new Error("an https page needs a wss address: give trouped a certificate, or put it behind a proxy");
        }
        this.socket.binaryType = "arraybuffer";
        this.socket.onmessage = ({ data }) => {
            if (data instanceof ArrayBuffer) this.receiver?.datagram(new Uint8Array(data));
        };
        this.opened = new Promise((resolve, reject) => {
            this.socket.onopen = resolve;
            this.socket.onclose = ({ reason }) => {
                reject(new Error("it did not open: is the server running, and does it allow this page's origin?"));
                this.receiver?.failed(`the WebSocket to ${url} closed${reason && `: ${reason}`}`);
            };
        });
    }

    send(datagram: Uint8Array): void {
        const { socket } = this;
        if (socket.readyState === socket.OPEN && socket.bufferedAmount < UNSENT_BYTES_MAX) socket.send(datagram);
    }

    close(): void {
        this.receiver = undefined;
        this.socket.close();
    }
}

function bytesOfHex(hex: string): Uint8Array {
    return Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
}

class WebTransportTransport implements Transport {
    readonly name = "webtransport";
    /** What fits beside QUIC's own headers, on a path of the least size that QUIC allows. */
    readonly datagramMax = 1150;
    readonly opened: Promise<unknown>;
    receiver?: Receiver;
    private post?: (message: ToSession) => void;
    private isClosed = false;

    constructor(url: string, hashes: readonly string[]) {
        if (!("WebTransport" in globalThis)) {
            throw new Error("this browser lacks it, or the page is neither https nor on loopback");
        }
        const serverCertificateHashes = hashes.map((hash) => ({ algorithm: "sha-256", value: bytesOfHex(hash) }));
        this.opened = new Promise<void>((resolve, reject) => {
            const listen = (message: FromSession): void => {
                if (message.kind === "opened") resolve();
                if (message.kind === "batch") this.takeBatch(message.datagrams);
                if (message.kind !== "ended") return;
                reject(new Error(message.reason));
                this.receiver?.failed(`the WebTransport session with ${url} closed`);
            };
            void startSession(listen).then((post) => {
                this.post = post;
                const options = hashes.length ? { serverCertificateHashes } : {};
                post(this.isClosed ? { kind: "close" } : { kind: "open", url, options });
            });
        });
    }

    private takeBatch(datagrams: Uint8Array[]): void {
        this.post?.({ kind: "taken" });
        for (const datagram of datagrams) this.receiver?.datagram(datagram);
    }

    send(datagram: Uint8Array): void {
        if (!this.isClosed) this.post?.({ kind: "send", datagram });
    }

    close(): void {
        if (!this.isClosed) this.post?.({ kind: "close" });
        this.isClosed = true;
        this.receiver = undefined;
    }
}

function begin(name: TransportName, ticket: Ticket): Transport {
    const url = ticket[name];
    if (!url) throw new Error("the server does not offer it");
    if (name === "websocket") return new WebSocketTransport(url);
    return new WebTransportTransport(url, ticket.certificate_hashes ?? []);
}

/**
 * Opens the first of `names` that works, in the manner of Happy Eyeballs (RFC 8305): each starts when the one before
 * has failed or has had its head start, and the first to open wins. The token is spent on the winner alone.
 */
export function openTransport(ticket: Ticket, names: readonly TransportName[]): Promise<Transport> {
    return new Promise((resolve, reject) => {
        const waiting = [...names],
            begun: Transport[] = [];
        const failures = new Map<TransportName, string>();
        let headStart: ReturnType<typeof setTimeout> | undefined,
            isDecided = false;

        const decide = (winner?: Transport): void => {
            if (isDecided) return;
            isDecided = true;
            clearTimeout(limit);
            clearTimeout(headStart);
            for (const other of begun) if (other !== winner) other.close();
            if (winner) return resolve(winner);
            const causes = names.map((name) => `${name} ${ticket[name] ?? ""} (${failures.get(name) ?? "no answer"})`);
            reject(new TroupeError("transport", `cannot reach the server by ${causes.join(" or ")}`));
        };
        const beginNext = (): void => {
            clearTimeout(headStart);
            const name = isDecided ? undefined : waiting.shift();
            if (!name) return;
            const fail = (error: unknown): void => {
                failures.set(name, messageOf(error));
                if (failures.size === names.length) decide();
                beginNext();
            };
            headStart = setTimeout(beginNext, HEAD_START_MS);
            try {
                const transport = begin(name, ticket);
                begun.push(transport);
                transport.opened.then(() => decide(transport), fail);
            } catch (error) {
                fail(error);
            }
        };
        const limit = setTimeout(() => decide(), OPEN_LIMIT_MS);
        beginNext();
    });
}
