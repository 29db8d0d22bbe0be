import { messageOf, TroupeError } from "./errors.js";

/** Admission for one connection, as `troupe token --web` prints it and `POST /v1/tokens` answers. */
export interface Ticket {
    /** Base64. */
    token: string;
    websocket?: string | null;
    webtransport?: string | null;
    /** SHA-256, in hex, of WebTransport certificates that no authority has signed. */
    certificate_hashes?: readonly string[] | null;
}

/** Called for the first connection, and again for each attempt to rejoin. */
export type TicketSource = () => Ticket | Promise<Ticket>;

export async function fetchTicket(source: Ticket | TicketSource): Promise<Ticket> {
    let ticket: Partial<Ticket> | null;
    try {
        ticket = typeof source === "function" ? await source() : source;
    } catch (error) {
        throw new TroupeError("ticket", `cannot get a ticket: ${messageOf(error)}`);
    }
    if (typeof ticket?.token !== "string") {
        throw new TroupeError(
            "ticket",
            "the ticket has no token. Give what `troupe token --web` prints, parsed as JSON",
        );
    }
    if (!ticket.websocket && !ticket.webtransport) {
        throw new TroupeError("ticket", "the ticket has no address for browsers. Start trouped with --web ADDR:PORT");
    }
    return ticket as Ticket;
}

export interface LocalTicketOptions {
    name?: string;
    /** The same one finds the same player data on each visit. By default, a new player's. */
    clientId?: bigint | number | string;
    /** The server's first, unless given. */
    world?: string;
    /** Where `troupe web` is, if it did not serve this page. It must then have been given this page's `--origin`. */
    server?: string;
}

/**
 * Tickets from `troupe web`, for development; players get theirs from your backend. Each source is one player, so a
 * rejoin finds its pawn again.
 */
export function localTickets({ name, clientId, world, server }: LocalTicketOptions = {}): TicketSource {
    const [high, low] = crypto.getRandomValues(new Uint32Array(2));
    const body = JSON.stringify({ name, world, client: String(clientId ?? (high! % 2 ** 20) * 2 ** 32 + low! + 1) });
    return async () => {
        const url = new URL("/ticket", server ?? location.href);
        const response = await fetch(url, { method: "POST", headers: { "Content-Type": "application/json" }, body });
        if (response.ok) return (await response.json()) as Ticket;
        const isOurs = response.headers.get("Content-Type")?.startsWith("text/plain") && response.status !== 404;
        throw new Error(isOurs ? (await response.text()).trim() : `${url.origin} is not \`troupe web\``);
    };
}
