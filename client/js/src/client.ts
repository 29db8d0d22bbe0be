/**
 * Drives the module, and keeps the actors that its events describe.
 *
 * Each pump advances the module, applies all of its events, and only then runs listeners, so that they never see half
 * of an update. A datagram's arrival pumps too: a hidden tab's timers are slowed, but its sockets are not.
 */
import { type ActorHost, Replica } from "./actor.js";
import { Calls } from "./calls.js";
import { type Core, EventKind } from "./core.js";
import { type CloseCode, messageOf, report, TroupeError } from "./errors.js";
import { aliased } from "./former_names.js";
import { LevelGeometry, vec3Of } from "./level.js";
import { type Listener, Listeners, type Unsubscribe } from "./listeners.js";
import type { Packed } from "./msgpack.js";
import { type ClassEvent, type References, Schema, type TypeEvent } from "./schema.js";
import type { Transport, TransportName } from "./transport.js";
import type {
    Closure,
    Conditions,
    Input,
    Launch,
    MeshCache,
    Predicted,
    PredictedSpawn,
    Role,
    State,
    Stats,
} from "./types.js";

/** An open transport, and the token to spend on it. */
export interface Admission {
    transport: Transport;
    token: Uint8Array;
}

const ROLES: readonly Role[] = ["simulated", "autonomous", "authority"];
/** A server says nothing to a token that it does not take, and the transport has shown that it can be reached. */
const TICKET_IGNORED =
    "the server did not take the ticket: it is used, expired, or made with another server's key. Get a new one";
const EVENTS = ["spawn", "change", "role", "remove", "call", "player", "state", "close"];

export class Connection implements ActorHost, References {
    state: State = "connecting";
    id = 0n;
    controller: Replica | null = null;
    pawn: Replica | null = null;
    playerState: Replica | null = null;
    gameState: Replica | null = null;
    readonly level: LevelGeometry;
    readonly closed: Promise<Closure>;
    /** Resolves once the player's own objects are here, and rejects if the client closes first. */
    readonly ready: Promise<void>;

    private link: Transport;
    private schema = new Schema(this);
    private readonly byHandle = new Map<number, Replica>();
    private readonly byId = new Map<string, Replica>();
    private readonly listeners = new Listeners();
    private readonly calls: Calls;
    /** Listeners that are due to run. */
    private notices: (() => void)[] = [];
    /** The program has no client to listen on until `ready`, so notices wait until it has had its turn. */
    private holdsNotices = true;
    private hasJoined = false;
    private isNotifying = false;
    private isPumpQueued = false;
    private isFresh = false;
    private timer?: ReturnType<typeof setTimeout>;
    private timerDueMs = Infinity;
    private becomeReady!: () => void;
    private resolveClosed!: (closure: Closure) => void;
    /** Actors whose spawn listeners have yet to run. `each` leaves those to them. */
    private readonly unannounced = new Set<Replica>();

    constructor(
        readonly core: Core,
        first: Admission,
        private readonly readmit: () => Promise<Admission>,
        meshCache?: MeshCache,
    ) {
        core.must("start", first.token, performance.now(), Date.now() / 1000);
        this.calls = new Calls(core);
        this.level = new LevelGeometry(core, this.actorOf.bind(this), this.refresh.bind(this), meshCache);
        this.link = first.transport;
        this.adopt(first.transport);
        this.closed = new Promise((resolve) => (this.resolveClosed = resolve));
        this.ready = new Promise((resolve, reject) => {
            this.becomeReady = resolve;
            void this.closed.then(({ code, reason }) => {
                const wasIgnored = code === "timeout" && this.stats.packetsReceived === 0;
                reject(wasIgnored ? new TroupeError("ticket", TICKET_IGNORED) : new TroupeError(code, reason));
            });
        });
        globalThis.addEventListener?.("pagehide", this.leaveWithPage);
        this.pumpSoon();
    }

    readonly input: Input = {
        move: (x, y) => this.core.must("set_move", Number(x), Number(y)),
        look: (yaw, pitch = 0) => this.core.must("set_look", Number(yaw), Number(pitch)),
        jump: (held) => this.core.must("set_jump", Boolean(held)),
        action: (name, held) => this.setNamedInput("set_action", name, Boolean(held)),
        axis: (name, value) => this.setNamedInput("set_axis", name, Number(value)),
    };

    get transport(): TransportName {
        return this.link.name;
    }

    get playerData(): Replica | null {
        return (this.controller?.props.player_data ?? null) as Replica | null;
    }

    get stats(): Stats {
        const camelCase = (name: string): string => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
        const fields = this.core.read("stats")[0] as Map<string, number>;
        return Object.fromEntries(Array.from(fields, ([name, value]) => [camelCase(name), value])) as unknown as Stats;
    }

    get predicted(): Predicted | null {
        this.refresh();
        const [fields] = this.core.read("predicted") as (Packed[] | undefined)[];
        if (!fields) return null;
        const gameState = new DataView((fields[3] as Uint8Array).buffer);
        return { location: vec3Of(fields[0]), velocity: vec3Of(fields[1]), grounded: fields[2] as boolean, gameState };
    }

    get predictedSpawns(): PredictedSpawn[] {
        this.refresh();
        return (this.core.read("predicted_spawns") as Packed[][]).map(([handle, className, location, angles]) => {
            const { x: yaw, y: pitch, z: roll } = vec3Of(angles);
            const scale = { x: 1, y: 1, z: 1 };
            const transform = { location: vec3Of(location), rotation: { yaw, pitch, roll }, scale };
            return { handle: handle as number, className: className as string, transform };
        });
    }

    predictSpawn(className: string, { location, yaw, pitch = 0, speed, gravity = 0, radius = 0 }: Launch): number {
        const name = this.schema.checkClass(className);
        const numbers = [location.x, location.y, location.z, yaw, pitch, speed, gravity, radius].map(Number);
        const handle = this.core.invoke("predict_spawn", name, ...numbers) >>> 0;
        if (handle === 0) throw this.core.lastError();
        return handle;
    }

    spawnHandleOf(actor: unknown): number {
        return this.core.invoke("spawn_handle", this.handleOf(actor) ?? 0) >>> 0;
    }

    takeServerLook(): { yaw: number; pitch: number } | null {
        const [look] = this.core.read("take_server_look") as ([number, number] | undefined)[];
        return look ? { yaw: look[0], pitch: look[1] } : null;
    }

    get serverTick(): number {
        this.refresh();
        return this.core.invoke("server_tick");
    }

    get renderTick(): number {
        this.refresh();
        return this.core.invoke("render_tick");
    }

    all(className?: string): Replica[] {
        const actors = [...this.byId.values()];
        if (className === undefined) return actors;
        this.schema.checkClass(className);
        return actors.filter((actor) => actor.is(className));
    }

    find(id: string): Replica | null {
        return this.byId.get(id) ?? null;
    }

    each(className: string, listener: (actor: Replica) => void): Unsubscribe {
        for (const actor of this.all(className)) if (!this.unannounced.has(actor)) listener(actor);
        return this.listeners.add("spawn", (actor: Replica) => actor.is(className) && listener(actor));
    }

    on(event: string, listener: Listener): Unsubscribe {
        if (!EVENTS.includes(event))
            throw new TroupeError("not_found", `no event is called ${event}: use ${EVENTS.join(", ")}`);
        return this.listeners.add(event, listener);
    }

    simulate({ lossPercent = 0, latencyMs = 0, jitterMs = 0, seed = 0 }: Conditions): void {
        this.core.must("set_conditions", Number(lossPercent), Number(latencyMs), Number(jitterMs), Number(seed));
    }

    close(): void {
        this.core.invoke("close");
        this.pumpSoon();
    }

    refresh(): void {
        if (this.isFresh || this.state === "closed") return;
        this.isFresh = true;
        this.core.invoke("advance", performance.now());
        this.pumpSoon();
    }

    call(actor: Replica, slot: number, args: unknown[]): Promise<unknown> {
        this.pumpSoon();
        return this.calls.send(actor, slot, args);
    }

    actorOf(handle: number): Replica | null {
        if (handle === 0) return null;
        if (!this.byHandle.has(handle)) this.byHandle.set(handle, new Replica(this, this.schema, handle));
        return this.byHandle.get(handle)!;
    }

    handleOf(actor: unknown): number | undefined {
        return actor instanceof Replica && actor.host === this ? actor.handle : undefined;
    }

    private setNamedInput(setter: "set_action" | "set_axis", name: string, value: boolean | number): void {
        try {
            this.core.must(setter, String(name), value);
        } catch (error) {
            if (!(error instanceof TroupeError) || error.code !== "state") throw error;
        }
    }

    /** A page that the browser keeps for its Back button may come back, and then rejoins. */
    private readonly leaveWithPage = ({ persisted }: PageTransitionEvent): void => {
        if (persisted) return;
        this.core.invoke("close");
        this.pump();
    };

    private adopt(transport: Transport): void {
        this.link = transport;
        this.core.invoke("set_transport", transport.datagramMax, transport.name === "websocket");
        transport.receiver = {
            datagram: (bytes) => this.guarded(() => this.core.invoke("receive", performance.now(), bytes)),
            failed: (reason) => this.guarded(() => this.core.invoke("transport_failed", performance.now(), reason)),
        };
    }

    private async rejoin(): Promise<void> {
        this.link.close();
        try {
            const { transport, token } = await this.readmit();
            if (this.state === "closed") return transport.close();
            this.adopt(transport);
            this.core.must("give_token", token);
        } catch (error) {
            this.core.invoke("refuse_token", messageOf(error));
        }
    }

    /** A trap leaves the module's memory in no known state, so it ends the client. */
    private guarded(step: () => void): void {
        try {
            step();
            this.pumpSoon();
        } catch (error) {
            this.crash(error);
        }
    }

    private crash(error: unknown): void {
        report(error);
        this.changeState("closed", "protocol", `the client failed: ${messageOf(error)}`);
        this.notify();
    }

    private pumpSoon(): void {
        if (this.isPumpQueued) return;
        this.isPumpQueued = true;
        queueMicrotask(() => {
            this.isPumpQueued = false;
            this.pump();
        });
    }

    private pump(): void {
        this.isFresh = false;
        if (this.state === "closed") return;
        try {
            const nowMs = performance.now();
            const waitMs = this.core.invoke("advance", nowMs);
            if (waitMs >= 0) this.wakeAt(nowMs + waitMs);
            for (const event of this.core.read("take_events") as Packed[][]) this.apply(event.shift(), event);
        } catch (error) {
            return this.crash(error);
        }
        this.notify();
    }

    private wakeAt(dueMs: number): void {
        if (dueMs >= this.timerDueMs - 1) return;
        clearTimeout(this.timer);
        this.timerDueMs = dueMs;
        this.timer = setTimeout(
            () => {
                this.timerDueMs = Infinity;
                this.pump();
            },
            Math.ceil(dueMs - performance.now()),
        );
    }

    private notify(): void {
        if (this.holdsNotices || this.isNotifying) return;
        this.isNotifying = true;
        for (const notice of this.notices) notice();
        this.notices = [];
        this.isNotifying = false;
    }

    private apply(kind: Packed | undefined, fields: Packed[]): void {
        switch (kind) {
            case EventKind.Datagram:
                return this.link.send(fields[0] as Uint8Array);
            case EventKind.NeedToken:
                return void this.rejoin();
            case EventKind.State:
                return this.changeState(...(fields as [State, CloseCode, string]));
            case EventKind.Schema:
                return this.forgetSchema();
            case EventKind.Type:
                return this.schema.addType(fields as TypeEvent);
            case EventKind.Class:
                return this.schema.addClass(fields as ClassEvent);
            case EventKind.Player:
                return this.changePlayer(fields as number[]);
            case EventKind.Reply:
                return this.calls.takeReply(...(fields as [number, string, Packed]));
            case EventKind.MeshWanted:
                return void this.level.lookUp(fields[0] as string);
            case EventKind.MeshFetched:
                return void this.level.store(fields[0] as string);
        }
        const actor = this.actorOf(fields.shift() as number)!;
        switch (kind) {
            case EventKind.Spawn:
                return this.spawn(actor, ...(fields as [number, string, number, boolean, Packed[]]));
            case EventKind.Update:
                return this.update(actor, fields[0] as Packed[]);
            case EventKind.Role:
                return this.changeRole(actor, ...(fields as [number, boolean]));
            case EventKind.Remove:
                return this.remove(actor, fields[0] as string);
            case EventKind.Call:
                return this.takeCall(actor, ...(fields as [number, Packed[], number]));
        }
    }

    /** Until the first `player` event, the program is told nothing but calls: it finds the rest as state. */
    private tell(notice: () => void): void {
        if (this.hasJoined) this.notices.push(notice);
    }

    private forgetSchema(): void {
        this.schema = new Schema(this);
    }

    private changeState(state: State, code: CloseCode, reason: string): void {
        if (this.state === "closed") return;
        this.state = state;
        this.tell(() => this.listeners.emit("state", state));
        if (state !== "closed") return;

        clearTimeout(this.timer);
        globalThis.removeEventListener?.("pagehide", this.leaveWithPage);
        this.link.close();
        this.calls.failAll();
        this.tell(() => this.listeners.emit("close", { code, reason }));
        this.resolveClosed({ code, reason });
    }

    private changePlayer([id, ...handles]: number[]): void {
        this.tell(() => this.listeners.emit("player"));
        if (!this.hasJoined) {
            this.becomeReady();
            setTimeout(() => {
                this.holdsNotices = false;
                this.notify();
            });
        }
        this.hasJoined = true;
        this.id = BigInt(id!);
        [this.controller, this.pawn, this.playerState, this.gameState] = handles.map((handle) =>
            this.actorOf(handle),
        ) as [Replica, Replica, Replica, Replica];
    }

    private spawn(
        actor: Replica,
        classIndex: number,
        id: string,
        role: number,
        owned: boolean,
        values: Packed[],
    ): void {
        const info = this.schema.classes[classIndex]!;
        const props = Object.fromEntries(
            info.properties.map(([name, type], i) => [name, this.schema.decode(type, values[i]!)]),
        );
        Object.assign(actor, { id, info, props: aliased(props, info.properties), role: ROLES[role], owned });
        this.byId.set(id, actor);
        if (this.hasJoined) this.unannounced.add(actor);
        this.tell(() => {
            this.unannounced.delete(actor);
            this.listeners.emit("spawn", actor);
        });
    }

    private update(actor: Replica, changes: Packed[]): void {
        const changed: [name: string, value: unknown, old: unknown][] = [];
        for (let i = 0; i < changes.length; i += 2) {
            const [name, type] = actor.info.properties[changes[i] as number]!;
            const value = this.schema.decode(type, changes[i + 1]!);
            changed.push([name, value, actor.props[name]]);
            actor.props[name] = value;
        }
        this.tell(() => {
            for (const [name, value, old] of changed) actor.listeners?.emit(`change ${name}`, value, old);
            if (!this.listeners.has("change")) return;
            const before = Object.fromEntries(changed.map(([name, , old]) => [name, old]));
            this.listeners.emit("change", actor, aliased(before, actor.info.properties));
        });
    }

    private changeRole(actor: Replica, role: number, owned: boolean): void {
        Object.assign(actor, { role: ROLES[role], owned });
        this.tell(() => this.listeners.emit("role", actor));
    }

    private remove(actor: Replica, reason: string): void {
        actor.removed = true;
        this.byHandle.delete(actor.handle);
        this.byId.delete(actor.id);
        for (const own of ["controller", "pawn", "playerState", "gameState"] as const) {
            if (this[own] === actor) this[own] = null;
        }
        this.tell(() => {
            actor.listeners?.emit("remove", reason);
            this.listeners.emit("remove", actor, reason);
        });
    }

    private takeCall(actor: Replica, slot: number, packed: Packed[], replyNumber: number): void {
        const rpc = actor.info.functions[slot]!;
        const [name, , , parameters] = rpc;
        const args = parameters.map(([, type], i) => this.schema.decode(type, packed[i]!));
        this.notices.push(() => {
            if (replyNumber) void this.calls.answer(actor, rpc, args, replyNumber).then(() => this.pumpSoon());
            else actor.listeners?.emit(`call ${name}`, ...args);
            this.listeners.emit("call", actor, name, args);
        });
    }
}
