import type { Core } from "./core.js";
import { TroupeError } from "./errors.js";
import { aliased, indexOfName } from "./former_names.js";
import { type Listener, Listeners, type Unsubscribe } from "./listeners.js";
import type { ClassInfo, Schema } from "./schema.js";
import type { Role, Transform } from "./types.js";

/** What an actor needs of its client. */
export interface ActorHost {
    readonly core: Core;
    /** Brings the module's clock up to now, once in each task. */
    refresh(): void;
    call(actor: Replica, slot: number, args: unknown[]): Promise<unknown>;
}

const NO_CLASS: ClassInfo = { name: "", parent: "", properties: [], functions: [] };

/** The implementation of Actor. A reference may make one just before its spawn fills it in. */
export class Replica {
    id = "";
    info = NO_CLASS;
    props: Record<string, unknown> = {};
    role: Role = "simulated";
    owned = false;
    removed = false;
    listeners?: Listeners;
    private rpcs?: object;
    private lastTransform: Transform | null = null;

    constructor(
        readonly host: ActorHost,
        readonly schema: Schema,
        readonly handle: number,
    ) {}

    get className(): string {
        return this.info.name;
    }

    get rpc(): object {
        this.rpcs ??= aliased(
            Object.fromEntries(
                this.info.functions.flatMap(([name, runsOnServer], slot) =>
                    runsOnServer ? [[name, (...args: unknown[]) => this.host.call(this, slot, args)]] : [],
                ),
            ),
            this.info.functions,
        );
        return this.rpcs;
    }

    is(className: string): boolean {
        return this.schema.isA(this.info, className);
    }

    as(className: string): this | null {
        return this.is(className) ? this : null;
    }

    transform(): Transform | null {
        if (this.removed) return this.lastTransform;
        this.host.refresh();
        const n = this.host.core.renderTransform(this.handle);
        if (!n) return null;
        this.lastTransform = {
            location: { x: n[0]!, y: n[1]!, z: n[2]! },
            rotation: { yaw: n[3]!, pitch: n[4]!, roll: n[5]! },
            scale: { x: n[6]!, y: n[7]!, z: n[8]! },
        };
        return this.lastTransform;
    }

    interpolated(property: string): unknown {
        const index = this.indexOf(property);
        if (this.removed) return this.props[property];
        this.host.refresh();
        const { core } = this.host;
        const [packed] = core.read("render_value", this.handle, index);
        if (packed !== undefined) return this.schema.decode(this.info.properties[index]![1], packed);
        // The module may have removed the actor in the refresh, and not yet have said so.
        const error = core.lastError();
        if (error.code !== "not_found") throw error;
        return this.props[property];
    }

    onChange(property: string, listener: Listener): Unsubscribe {
        const [name] = this.info.properties[this.indexOf(property)]!;
        return this.listen(`change ${name}`, listener);
    }

    onCall(rpc: string, listener: Listener): Unsubscribe {
        const [name, runsOnServer] = this.info.functions[indexOfName(this.info.functions, rpc)] ?? [];
        if (name === undefined || runsOnServer) {
            throw new TroupeError("not_found", `${this.className} has no Client or NetMulticast RPC ${rpc}`);
        }
        return this.listen(`call ${name}`, listener);
    }

    onRemove(listener: Listener): Unsubscribe {
        return this.listen("remove", listener);
    }

    /** Actors refer to each other in cycles, so in JSON one is its id. */
    toJSON(): string {
        return this.id;
    }

    private listen(name: string, listener: Listener): Unsubscribe {
        this.listeners ??= new Listeners();
        return this.listeners.add(name, listener);
    }

    private indexOf(property: string): number {
        const index = indexOfName(this.info.properties, property);
        if (index < 0) throw new TroupeError("not_found", `${this.className} has no replicated property ${property}`);
        return index;
    }
}
