/** RPCs in both directions. */
import type { Replica } from "./actor.js";
import type { Core } from "./core.js";
import { type ErrorCode, report, TroupeError } from "./errors.js";
import { pack, type Packed } from "./msgpack.js";
import type { RpcInfo } from "./schema.js";

/** tr_status. */
const enum Status {
    Ok = 0,
    Invalid = 1,
    NotFound = 4,
}

const REFUSALS: Partial<Record<string, string>> = {
    closed: "the connection closed first",
    denied: "the server refused it",
    full: "it was called more often than its RateLimit allows",
    invalid: "the server refused its arguments",
    not_found: "the server no longer has the actor",
    timeout: "no reply came in time",
};

export class Calls {
    private readonly awaited = new Map<number, (status: string, result: Packed) => void>();
    private lastTag = 0;

    constructor(private readonly core: Core) {}

    /** A call that is refused here rejects, like one that the server refuses. */
    send(actor: Replica, slot: number, args: unknown[]): Promise<unknown> {
        return new Promise((resolve, reject) => {
            const { schema } = actor;
            const [rpc, , resultType, parameters] = actor.info.functions[slot]!;
            const name = `${actor.className}.${rpc}`;
            while (args.length && args[args.length - 1] === undefined) args.pop();
            if (args.length > parameters.length) {
                throw new TroupeError("invalid", `${name} takes ${parameters.length} arguments, not ${args.length}`);
            }
            const packed = args.map((arg, i) => schema.encode(parameters[i]![1], arg, `${name}: ${parameters[i]![0]}`));

            this.lastTag = (this.lastTag + 1) % 2 ** 31;
            this.core.must("call", actor.handle, slot, pack(packed), this.lastTag);
            if (resultType === null) return resolve(undefined);
            this.awaited.set(this.lastTag, (status, result) => {
                if (status === "ok") resolve(schema.decode(resultType, result));
                else reject(new TroupeError(status as ErrorCode, `${name} failed: ${REFUSALS[status] ?? status}`));
            });
        });
    }

    takeReply(tag: number, status: string, result: Packed): void {
        this.awaited.get(tag)?.(status, result);
        this.awaited.delete(tag);
    }

    failAll(): void {
        for (const tag of this.awaited.keys()) this.takeReply(tag, "closed", null);
    }

    /** Runs the listener for a call that wants a reply, and sends that. */
    async answer(actor: Replica, [rpc, , resultType]: RpcInfo, args: unknown[], number: number): Promise<void> {
        const listener = actor.listeners?.last(`call ${rpc}`);
        try {
            if (!listener) return this.reply(number, Status.NotFound, null);
            const result = await listener(...(args as never[]));
            this.reply(number, Status.Ok, actor.schema.encode(resultType!, result, `the result of ${rpc}`));
        } catch (error) {
            report(error);
            this.core.invoke("reply", number, Status.Invalid, pack(null));
        }
    }

    /** The connection that asked may have gone since, and then nobody waits for the reply. */
    private reply(number: number, status: Status, result: Packed): void {
        try {
            this.core.must("reply", number, status, pack(result));
        } catch (error) {
            if (!(error instanceof TroupeError) || error.code !== "not_found") throw error;
        }
    }
}
