/** A client for Troupe servers, in a browser. Start with `connect`. */
import { type Admission, Connection } from "./client.js";
import { Core, loadModule } from "./core.js";
import { TroupeError } from "./errors.js";
import { fetchTicket } from "./ticket.js";
import { openTransport, type TransportName } from "./transport.js";
import type { AnyGame, Client, ConnectOptions, GameTypes } from "./types.js";

export type { ModuleSource } from "./core.js";
export { type CloseCode, type ErrorCode, TroupeError } from "./errors.js";
export { browserMeshCache } from "./level.js";
export type { Unsubscribe } from "./listeners.js";
export { localTickets, type LocalTicketOptions, type Ticket, type TicketSource } from "./ticket.js";
export type { TransportName } from "./transport.js";
export * from "./types.js";

const TRANSPORTS: readonly TransportName[] = ["webtransport", "websocket"];
const OPTIONS = ["ticket", "transports", "rejoinMs", "predict", "meshes", "module", "conditions", "signal"];

function checkOptions(options: ConnectOptions | undefined): void {
    const refuse = (message: string): never => {
        throw new TroupeError("invalid", message);
    };
    if (!options?.ticket) return refuse("connect needs a ticket: connect({ ticket: localTickets() })");
    const stray = Object.keys(options).find((name) => !OPTIONS.includes(name));
    if (stray) refuse(`connect has no option ${stray}: it has ${OPTIONS.join(", ")}`);

    const { transports = TRANSPORTS, rejoinMs = 0 } = options;
    const known = TRANSPORTS.filter((name) => transports.includes(name));
    if (!Array.isArray(transports) || known.length === 0 || known.length !== transports.length) {
        refuse(`transports must list ${TRANSPORTS.join(", ")} or both`);
    }
    if (options.meshes && typeof options.meshes.get !== "function") refuse("meshes needs a function called get");
    if (!(rejoinMs >= 0)) refuse(`rejoinMs is ${rejoinMs}; expected 0 or more`);
}

/** Vite's development server moves a dependency's script into a folder of its own, and leaves its other files. */
function defaultModule(): string {
    const beside = new URL("troupe.wasm", import.meta.url);
    return beside.href.replace("/node_modules/.vite/deps/troupe.wasm", "/node_modules/troupe-client/troupe.wasm");
}

/** The module loads while the ticket is fetched and the transport opens. */
async function start(options: ConnectOptions): Promise<Connection> {
    const { ticket: source, transports = TRANSPORTS, rejoinMs = 30_000, predict = true } = options;
    const admit = async (): Promise<Admission> => {
        const ticket = await fetchTicket(source);
        return { transport: await openTransport(ticket, transports), token: new TextEncoder().encode(ticket.token) };
    };
    const rejoinLimitMs = typeof source === "function" ? Math.min(rejoinMs, 2 ** 31 - 1) : 0;
    const loading = loadModule(options.module ?? defaultModule());
    const admitting = admit();
    try {
        const [core, first] = await Promise.all([
            loading.then((module) => Core.create(module, rejoinLimitMs, predict)),
            admitting,
        ]);
        return new Connection(core, first, admit, options.meshes);
    } catch (error) {
        admitting.then(
            ({ transport }) => transport.close(),
            () => undefined,
        );
        throw error;
    }
}

/**
 * Joins a server. Resolves when the player's own objects are here, and rejects with a TroupeError that says what to do.
 *
 *     const client = await connect<Game>({ ticket: localTickets({ name: "Ada" }) });
 */
export function connect<Game extends GameTypes = AnyGame>(options: ConnectOptions): Promise<Client<Game>> {
    return new Promise((resolve, reject) => {
        checkOptions(options);
        const { signal, conditions } = options;
        const abandon = (): void => reject(new TroupeError("left", "connecting was aborted"));
        if (signal?.aborted) return abandon();
        signal?.addEventListener("abort", abandon, { once: true });

        start(options)
            .then(async (connection) => {
                const close = (): void => connection.close();
                signal?.addEventListener("abort", close, { once: true });
                void connection.closed.then(() => signal?.removeEventListener("abort", close));
                connection.ready.catch(close);
                try {
                    if (signal?.aborted) close();
                    if (conditions) connection.simulate(conditions);
                    await connection.ready;
                } catch (error) {
                    close();
                    throw error;
                }
                resolve(connection as unknown as Client<Game>);
            })
            .catch(reject);
    });
}
