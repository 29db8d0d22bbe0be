/**
 * Runs a WebTransport session in a worker.
 *
 * Chromium hands a thread one datagram for each task, and may give a busy page as little as one task between
 * frames. Below the server's tick rate, a session on the page's thread would so fall seconds behind. A worker keeps up,
 * and passes on all that has arrived in one message. Only one such batch is on its way at a time.
 */

export type ToSession =
    | { kind: "open"; url: string; options: object }
    | { kind: "send"; datagram: Uint8Array }
    | { kind: "taken" }
    | { kind: "close" };

export type FromSession =
    | { kind: "started" }
    | { kind: "opened" }
    | { kind: "batch"; datagrams: Uint8Array[] }
    | { kind: "ended"; reason: string };

interface Port<In, Out> {
    onmessage: ((event: MessageEvent<In>) => void) | null;
    postMessage(message: Out): void;
    close(): void;
}

/** What is used of the browser's WebTransport, which older versions of TypeScript do not declare. */
interface Session {
    readonly ready: Promise<void>;
    readonly closed: Promise<unknown>;
    readonly datagrams: {
        readonly readable: ReadableStream<Uint8Array>;
        readonly writable: WritableStream<Uint8Array>;
        createWritable?: () => WritableStream<Uint8Array>;
        incomingHighWaterMark: number;
    };
    close(): void;
}

/** Its text is the worker's script, so it names nothing outside itself, and has no syntax that a bundler would lower. */
function serve(port: Port<ToSession, FromSession>): void {
    const UNREAD_DATAGRAMS_MAX = 256;
    const UNSENT_DATAGRAMS_MAX = 64;
    // Closing a session discards its unsent datagrams, and the last of those say goodbye.
    const LINGER_MS = 100;

    let session: Session | undefined;
    let writer: WritableStreamDefaultWriter<Uint8Array> | undefined;
    let unread: Uint8Array[] = [];
    let unsent = 0;
    let isBatchOut = false;

    function passOn(): void {
        isBatchOut = unread.length > 0;
        if (isBatchOut) port.postMessage({ kind: "batch", datagrams: unread });
        unread = [];
    }
    function end(cause: unknown): void {
        passOn();
        port.postMessage({ kind: "ended", reason: cause instanceof Error ? cause.message : "it closed" });
    }
    function read(reader: ReadableStreamDefaultReader<Uint8Array>): void {
        reader.read().then((next) => {
            if (next.done) return;
            if (unread.push(next.value) > UNREAD_DATAGRAMS_MAX) unread.shift();
            if (!isBatchOut) passOn();
            read(reader);
        }, end);
    }
    function open(url: string, options: object): void {
        const scope = globalThis as unknown as { WebTransport: new (url: string, options: object) => Session };
        const opening = new scope.WebTransport(url, options);
        session = opening;
        opening.closed.then(end, end);
        opening.ready
            .then(() => {
                const datagrams = opening.datagrams;
                datagrams.incomingHighWaterMark = UNREAD_DATAGRAMS_MAX;
                writer = (datagrams.createWritable ? datagrams.createWritable() : datagrams.writable).getWriter();
                port.postMessage({ kind: "opened" });
                read(datagrams.readable.getReader());
            })
            .catch(end);
    }
    function send(datagram: Uint8Array): void {
        if (!writer || unsent >= UNSENT_DATAGRAMS_MAX) return;
        unsent++;
        const sent = (): number => unsent--;
        writer.write(datagram).then(sent, sent);
    }
    function close(): void {
        try {
            if (session) session.close();
        } catch (error) {
            end(error);
        }
        port.close();
    }

    port.onmessage = (event) => {
        const message = event.data;
        try {
            if (message.kind === "open") open(message.url, message.options);
            if (message.kind === "send") send(message.datagram);
            if (message.kind === "taken") passOn();
            if (message.kind === "close") setTimeout(close, writer ? LINGER_MS : 0);
        } catch (error) {
            end(error);
        }
    };
    port.postMessage({ kind: "started" });
}

let scriptUrl: string | undefined;

/**
 * Resolves to the function that sends the session a message. Where a page's content security policy forbids the worker,
 * the session runs on this thread.
 */
export function startSession(listener: (message: FromSession) => void): Promise<(message: ToSession) => void> {
    return new Promise((resolve) => {
        const attach = (port: Worker | MessagePort): void => {
            port.onmessage = ({ data }: MessageEvent<FromSession>) => {
                if (data.kind === "started") resolve((message) => port.postMessage(message));
                else listener(data);
            };
        };
        const runHere = (): void => {
            const { port1, port2 } = new MessageChannel();
            attach(port1);
            serve(port2);
        };
        try {
            scriptUrl ??= URL.createObjectURL(new Blob([`(${String(serve)})(self)`], { type: "text/javascript" }));
            const worker = new Worker(scriptUrl);
            attach(worker);
            worker.onerror = (event) => {
                event.preventDefault();
                worker.terminate();
                runHere();
            };
        } catch {
            runHere();
        }
    });
}
