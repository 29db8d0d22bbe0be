/** The package's interface. `troupe-gen --typescript` writes the types of a game that fill in its parameters. */
import type { ModuleSource } from "./core.js";
import type { CloseCode } from "./errors.js";
import type { Unsubscribe } from "./listeners.js";
import type { Ticket, TicketSource } from "./ticket.js";
import type { TransportName } from "./transport.js";

/** Metres. Z is up. */
export interface Vec3 {
    readonly x: number;
    readonly y: number;
    readonly z: number;
}
/** Degrees. */
export interface Rotation {
    readonly yaw: number;
    readonly pitch: number;
    readonly roll: number;
}
export interface Transform {
    readonly location: Vec3;
    readonly rotation: Rotation;
    readonly scale: Vec3;
}

/** What a game's generated types say: its classes by name, and the names of its input actions and axes. */
export interface GameTypes {
    classes: object;
    actions: string;
    axes: string;
}

/* eslint-disable @typescript-eslint/no-explicit-any -- Without generated types, anything goes. */
type AnyProps = Readonly<Record<string, any>>;
type AnyRpcs = Readonly<Record<string, (...args: any[]) => Promise<any>>>;
type AnyCalls = Record<string, (...args: any[]) => any>;
/* eslint-enable @typescript-eslint/no-explicit-any */

export interface AnyGame extends GameTypes {
    classes: Record<string, Actor<AnyGame, AnyProps, AnyRpcs, AnyCalls>>;
}

type ClassName<Game extends GameTypes> = keyof Game["classes"] & string;

/** `autonomous` is the pawn that this player's input moves. */
export type Role = "simulated" | "autonomous" | "authority";
export type RemovalReason = "destroyed" | "irrelevant" | "torn_off" | "left_world" | "disconnected";

/** The client's copy of an actor or a component. One that leaves the view and comes back is a new object. */
export interface Actor<Game extends GameTypes = AnyGame, Props = unknown, Rpcs = unknown, Calls = unknown> {
    /** The server's name for it, as the inspector and `troupe ctl` show it. */
    readonly id: string;
    readonly className: string;
    /** The newest values that have arrived. A change replaces a value, and never alters the old one. */
    readonly props: Props;
    /** Its Server RPCs. A promise gives the reply; without one to wait for, it resolves once the call is queued. */
    readonly rpc: Rpcs;
    readonly role: Role;
    /** Whether this player may call its RPCs, and sees its owner-only properties. */
    readonly owned: boolean;
    /** Once true, `props` stay as they last were. */
    readonly removed: boolean;

    /** Whether it is of that class, or of a subclass. */
    is<Name extends ClassName<Game>>(className: Name): this is Game["classes"][Name];
    /** Itself, if it is of that class. */
    as<Name extends ClassName<Game>>(className: Name): Game["classes"][Name] | null;

    /**
     * Where to draw it now: predicted for the player's own pawn, and otherwise interpolated. Calls in one task, such as
     * one animation frame, all see the same moment. Null if it has no place. After its removal, the last answer.
     */
    transform(): Transform | null;
    /** The same, for a property marked Interpolate. */
    interpolated<Name extends keyof Props & string>(property: Name): Props[Name];

    onChange<Name extends keyof Props & string>(
        property: Name,
        listener: (value: Props[Name], old: Props[Name]) => void,
    ): Unsubscribe;
    /** A Client or NetMulticast RPC. If it has a result, the newest listener gives that, at once or as a promise. */
    onCall<Name extends keyof Calls & string>(rpc: Name, listener: Calls[Name]): Unsubscribe;
    onRemove(listener: (reason: RemovalReason) => void): Unsubscribe;
}

/** The value of a delegate: a function of an object. */
export interface Delegate<Game extends GameTypes = AnyGame> {
    readonly object: Actor<Game> | null;
    readonly function: string;
}

/** Input holds until it is changed, and is sent once a server tick. A press shorter than a tick still arrives. */
export interface Input<Game extends GameTypes = AnyGame> {
    /** In world axes. A length of 1 is full speed. */
    move(x: number, y: number): void;
    /** Degrees. A yaw of 0 faces along X, and 90 along Y. */
    look(yaw: number, pitch?: number): void;
    jump(held: boolean): void;
    /** One of the pawn class's InputActions. It does nothing while the player has no pawn. */
    action(name: Game["actions"], held: boolean): void;
    /** One of its InputAxes, from -1 to 1. */
    axis(name: Game["axes"], value: number): void;
}

export type State = "connecting" | "joining" | "ready" | "rejoining" | "closed";
export interface Closure {
    readonly code: CloseCode;
    readonly reason: string;
}

export interface ClientEvents<Game extends GameTypes = AnyGame> {
    spawn(actor: Actor<Game>): void;
    /** Once for each update, with the old values of the properties that changed. */
    change(actor: Actor<Game>, old: Readonly<Record<string, unknown>>): void;
    /** Its `role` or `owned` changed. */
    role(actor: Actor<Game>): void;
    remove(actor: Actor<Game>, reason: RemovalReason): void;
    /** Any Client or NetMulticast RPC. */
    call(actor: Actor<Game>, rpc: string, args: readonly unknown[]): void;
    /** The player's own objects changed: a new pawn, or none, or another world, or a rejoin. */
    player(): void;
    state(state: State): void;
    close(closure: Closure): void;
}

/** Counters run on across rejoins. */
export interface Stats {
    readonly rttMs: number;
    readonly jitterMs: number;
    /** The recent share of this client's packets that the server did not get. */
    readonly loss: number;
    /** From an update's usual arrival until it is drawn. */
    readonly delayMs: number;
    /** The ticks that the server is making in a second; below `tickHz` while it is overloaded. */
    readonly serverHz: number;
    readonly predictedSpawns: number;
    readonly refusedSpawns: number;
    readonly bytesReceived: number;
    readonly bytesSent: number;
    readonly packetsReceived: number;
    readonly packetsSent: number;
    readonly updates: number;
    readonly replicas: number;
    readonly rejoins: number;
    /** The newest that the server has told of. */
    readonly tick: number;
    readonly tickHz: number;
    readonly predictedTicks: number;
    /** Of the predicted pawn, by more than 2 cm. */
    readonly corrections: number;
    /** The same, by any amount. */
    readonly mispredictions: number;
    /** From the server. */
    readonly fetchedMeshes: number;
    /** Now, for their meshes. */
    readonly waitingShapes: number;
}

/** A bad network, on purpose. Latency is added to the round trip; loss and jitter apply each way. */
export interface Conditions {
    latencyMs?: number;
    jitterMs?: number;
    lossPercent?: number;
    seed?: number;
}

/** The player's pawn after the newest input. */
export interface Predicted {
    readonly location: Vec3;
    readonly velocity: Vec3;
    readonly grounded: boolean;
    /** The state of a game's own movement step, as it lies in memory: little-endian. */
    readonly gameState: DataView;
}

/** A projectile that the player is about to fire. It flies the way that it faces, and stops at the level. */
export interface Launch {
    readonly location: Vec3;
    readonly yaw: number;
    readonly pitch?: number;
    /** Metres a second. */
    readonly speed: number;
    /** Metres a second squared, downwards. */
    readonly gravity?: number;
    readonly radius?: number;
}

export interface PredictedSpawn {
    readonly handle: number;
    readonly className: string;
    readonly transform: Transform;
}

/** A box grown by a radius; or a mesh, whose vertices are multiplied by `scale`, turned onto `axes` and moved. */
export interface LevelShape<Game extends GameTypes = AnyGame> {
    readonly id: number;
    readonly origin: Vec3;
    readonly axes: readonly [Vec3, Vec3, Vec3];
    readonly halfExtents: Vec3;
    readonly radius: number;
    /** The actor that it is on the move with. */
    readonly carrier: Actor<Game> | null;
    /** A hash, for `level.mesh`. */
    readonly mesh: string | null;
    readonly scale: Vec3;
}

/** Three numbers for each vertex, and three indices for each triangle. */
export interface Mesh {
    readonly vertices: Float32Array;
    readonly indices: Uint32Array;
}

/** The shapes that the pawn is predicted against. A client that does not predict has none. */
export interface Level<Game extends GameTypes = AnyGame> {
    /** It changes when a shape comes, goes or is altered. In between, only those with a carrier move. */
    readonly revision: number;
    /** As they should be drawn now. One with a mesh is listed once that is here. */
    shapes(which?: { onlyCarried?: boolean }): LevelShape<Game>[];
    /** A copy. */
    mesh(hash: string): Mesh;
    /** Gives the client the bytes of a mesh file, so that it need not fetch that mesh. */
    addMesh(bytes: ArrayBuffer | Uint8Array): void;
}

type MeshBytes = ArrayBuffer | Uint8Array | null | undefined;

/** Where to look for a mesh, by its hash. The server is asked too, until `get` has given it. */
export interface MeshCache {
    get(hash: string): MeshBytes | Promise<MeshBytes>;
    /** For one that came from the server. */
    put?(hash: string, bytes: ArrayBuffer): unknown;
}

export interface Client<Game extends GameTypes = AnyGame> {
    readonly state: State;
    readonly transport: TransportName;
    /** The client id in the ticket. */
    readonly id: bigint;
    readonly controller: Actor<Game> | null;
    readonly pawn: Actor<Game> | null;
    readonly playerState: Actor<Game> | null;
    readonly gameState: Actor<Game> | null;
    /** Null if the game has none. */
    readonly playerData: Actor<Game> | null;
    readonly input: Input<Game>;
    readonly level: Level<Game>;
    readonly stats: Stats;
    /** Null while the pawn is not predicted. */
    readonly predicted: Predicted | null;
    /** The predicted spawns that have no actor yet, as they should be drawn now. */
    readonly predictedSpawns: PredictedSpawn[];
    /**
     * Shows a projectile at once. Call it as you press the action that fires it. The server's actor then takes over
     * without a jump; or if the server spawns none, it vanishes. Returns its handle.
     */
    predictSpawn(className: keyof Game["classes"] & string, launch: Launch): number;
    /** The handle of the predicted spawn that this actor took over from, or 0. */
    spawnHandleOf(actor: Actor<Game>): number;
    /** The player's look, if the server has set it since the last call, as it does for each new pawn. */
    takeServerLook(): { yaw: number; pitch: number } | null;
    /** Where the server is now, and the earlier moment at which other actors are drawn: ticks, with a fraction. */
    readonly serverTick: number;
    readonly renderTick: number;
    /** Resolves when the client has closed for good. It never rejects. */
    readonly closed: Promise<Closure>;

    /** The actors that are here now: all, or those of a class and its subclasses. */
    all(): Actor<Game>[];
    all<Name extends ClassName<Game>>(className: Name): Game["classes"][Name][];
    find(id: string): Actor<Game> | null;
    /** Calls the listener for each actor of a class: those that are here now, and each that spawns later. */
    each<Name extends ClassName<Game>>(className: Name, listener: (actor: Game["classes"][Name]) => void): Unsubscribe;
    on<Name extends keyof ClientEvents>(event: Name, listener: ClientEvents<Game>[Name]): Unsubscribe;

    simulate(conditions: Conditions): void;
    /** Leaves for good. */
    close(): void;
}

export interface ConnectOptions {
    /** A ticket is good for one connection, so a client rejoins only if this is a function. */
    ticket: Ticket | TicketSource;
    /** In the order in which to try them. WebTransport and then WebSocket, unless given. */
    transports?: readonly TransportName[];
    /** How long to try to rejoin after a shutdown or a lost connection: 30,000, unless given. */
    rejoinMs?: number;
    /** Whether to predict the player's pawn. True, unless given. */
    predict?: boolean;
    /** The page's own copies of the level's meshes, or `browserMeshCache()`. */
    meshes?: MeshCache;
    /** A module with a game's own movement step in it, or troupe.wasm where a bundler has moved it. */
    module?: ModuleSource;
    conditions?: Conditions;
    /** Abandons connecting, or closes the client. */
    signal?: AbortSignal;
}
