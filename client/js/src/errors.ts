/**
 * What went wrong, for a program. Most are the server's own statuses and close codes; `ticket`, `transport` and
 * `module` say which step of connecting failed.
 */
export type ErrorCode =
    | "invalid"
    | "type"
    | "range"
    | "not_found"
    | "exists"
    | "denied"
    | "limit"
    | "full"
    | "state"
    | "timeout"
    | "closed"
    | "version"
    | "io"
    | CloseCode
    | "ticket"
    | "transport"
    | "module";

export type CloseCode =
    "left" | "timeout" | "shutdown" | "refused" | "kicked" | "replaced" | "protocol" | "version" | "overloaded";

/** Every failure of this package. The message is for a person, and may quote the server: show it as text. */
export class TroupeError extends Error {
    override readonly name = "TroupeError";

    constructor(
        readonly code: ErrorCode,
        message: string,
    ) {
        super(message);
    }
}

export function messageOf(error: unknown): string {
    return error instanceof Error ? error.message : String(error);
}

/** An error in a listener reaches the console and `window.onerror`, and does not stop the client. */
export function report(error: unknown): void {
    setTimeout(() => {
        throw error;
    });
}
