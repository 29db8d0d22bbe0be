/** The C client, compiled to WebAssembly: <troupe/flat.h>, with bytes and text copied across. */
import { type ErrorCode, messageOf, TroupeError } from "./errors.js";
import { type Packed, Reader } from "./msgpack.js";

/** Where the module is, its bytes, or the module itself. */
export type ModuleSource = string | URL | BufferSource | WebAssembly.Module;

/** tr_flat_event. */
export const enum EventKind {
    Datagram,
    NeedToken,
    State,
    Schema,
    Type,
    Class,
    Player,
    Spawn,
    Update,
    Role,
    Remove,
    Call,
    Reply,
    MeshWanted,
    MeshFetched,
}

type FlatFunction =
    | "error"
    | "error_status"
    | "start"
    | "set_transport"
    | "receive"
    | "transport_failed"
    | "advance"
    | "output"
    | "take_events"
    | "stats"
    | "predicted"
    | "predicted_spawns"
    | "predict_spawn"
    | "spawn_handle"
    | "take_server_look"
    | "level_shapes"
    | "level_revision"
    | "add_mesh"
    | "mesh_bytes"
    | "mesh_vertices"
    | "mesh_indices"
    | "render_value"
    | "render_transform"
    | "server_tick"
    | "render_tick"
    | "give_token"
    | "refuse_token"
    | "close"
    | "call"
    | "reply"
    | "set_move"
    | "set_look"
    | "set_jump"
    | "set_action"
    | "set_axis"
    | "set_conditions";

type Exports = { memory: WebAssembly.Memory } & Record<
    `tr_flat_${FlatFunction}` | "_initialize" | "malloc" | "free" | "tr_status_name" | "tr_wasm_create",
    (...args: number[]) => number
>;

/** Text becomes the address of a C string, and bytes an address and a size. A call has at most one of either. */
type Argument = number | boolean | string | Uint8Array;

const WASI_NOT_SUPPORTED = 58;
const compiled = new Map<string, Promise<WebAssembly.Module>>();
const utf8Encoder = new TextEncoder();
const utf8Decoder = new TextDecoder();

async function download(url: string): Promise<WebAssembly.Module> {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return WebAssembly.compile(await response.arrayBuffer());
}

export async function loadModule(source: ModuleSource): Promise<WebAssembly.Module> {
    if (source instanceof WebAssembly.Module) return source;
    const url = typeof source === "string" || source instanceof URL ? String(source) : undefined;
    try {
        if (url === undefined) return await WebAssembly.compile(source as BufferSource);
        if (!compiled.has(url)) compiled.set(url, download(url));
        return await compiled.get(url)!;
    } catch (error) {
        compiled.delete(url ?? "");
        throw new TroupeError(
            "module",
            `cannot load the WebAssembly module ${url ?? ""} (${messageOf(error)}). ` +
                "Serve troupe.wasm beside troupe.js, or give its address as the option `module`",
        );
    }
}

/** All that the module asks of a system is randomness, and somewhere to print a failed assertion. */
function systemFor(module: WebAssembly.Module, memory: () => ArrayBuffer): WebAssembly.ModuleImports {
    const system: WebAssembly.ModuleImports = {};
    for (const { name } of WebAssembly.Module.imports(module)) system[name] = () => WASI_NOT_SUPPORTED;
    system.random_get = (at: number, size: number) => {
        crypto.getRandomValues(new Uint8Array(memory(), at, size));
        return 0;
    };
    system.fd_write = (_descriptor: number, vectors: number, count: number, writtenAt: number) => {
        const words = new Uint32Array(memory(), vectors, 2 * count);
        let text = "",
            written = 0;
        for (let i = 0; i < words.length; i += 2) {
            text += utf8Decoder.decode(new Uint8Array(memory(), words[i], words[i + 1]));
            written += words[i + 1]!;
        }
        new DataView(memory()).setUint32(writtenAt, written, true);
        console.error(text);
        return 0;
    };
    return system;
}

/** One client in an instance of its own, whose memory goes when the client is collected. */
export class Core {
    private scratchAt = 0;
    private scratchSize = 0;

    private constructor(
        private readonly exports: Exports,
        private readonly flat: number,
    ) {}

    static async create(module: WebAssembly.Module, rejoinMs: number, predict: boolean): Promise<Core> {
        const system = systemFor(module, (): ArrayBuffer => exports.memory.buffer);
        const instance = await WebAssembly.instantiate(module, { wasi_snapshot_preview1: system });
        const exports = instance.exports as Exports;
        if (!("tr_wasm_create" in exports)) throw new TroupeError("module", "the WebAssembly module is not Troupe's");
        exports._initialize();
        return new Core(exports, exports.tr_wasm_create(rejoinMs, Number(predict)));
    }

    invoke(name: FlatFunction, ...args: Argument[]): number {
        const numbers = [this.flat];
        for (const arg of args) {
            if (typeof arg === "string") numbers.push(this.copyIn(utf8Encoder.encode(`${arg}\0`)));
            else if (typeof arg === "object") numbers.push(this.copyIn(arg), arg.length);
            else numbers.push(Number(arg));
        }
        return this.exports[`tr_flat_${name}`](...numbers);
    }

    /** For a function that returns a status. */
    must(name: FlatFunction, ...args: Argument[]): void {
        if (this.invoke(name, ...args) !== 0) throw this.lastError();
    }

    lastError(): TroupeError {
        const code = this.textAt(this.exports.tr_status_name(this.invoke("error_status"))) as ErrorCode;
        return new TroupeError(code, this.textAt(this.invoke("error")));
    }

    /** For a function that returns the size of its output: the values in that. */
    read(name: FlatFunction, ...args: Argument[]): Packed[] {
        const size = this.invoke(name, ...args) >>> 0;
        const reader = new Reader(new Uint8Array(this.exports.memory.buffer, this.invoke("output") >>> 0, size));
        const values = [];
        while (!reader.done) values.push(reader.read());
        return values;
    }

    /** For a function whose output is not MessagePack, and is empty only after an error: a copy of it. */
    readRaw(name: FlatFunction, ...args: Argument[]): ArrayBuffer {
        const size = this.invoke(name, ...args) >>> 0;
        if (size === 0) throw this.lastError();
        const at = this.invoke("output") >>> 0;
        return this.exports.memory.buffer.slice(at, at + size);
    }

    /** Valid until the next call. */
    renderTransform(handle: number): Float64Array | null {
        const at = this.reserve(9 * Float64Array.BYTES_PER_ELEMENT);
        return this.invoke("render_transform", handle, at) ? new Float64Array(this.exports.memory.buffer, at, 9) : null;
    }

    private reserve(size: number): number {
        if (size > this.scratchSize) {
            const capacity = Math.max(size, 4096),
                at = this.exports.malloc(capacity) >>> 0;
            if (!at) throw new TroupeError("limit", `there is no room for ${size} bytes`);
            this.exports.free(this.scratchAt);
            this.scratchAt = at;
            this.scratchSize = capacity;
        }
        return this.scratchAt;
    }

    private copyIn(bytes: Uint8Array): number {
        const at = this.reserve(bytes.length);
        new Uint8Array(this.exports.memory.buffer).set(bytes, at);
        return at;
    }

    private textAt(at: number): string {
        const rest = new Uint8Array(this.exports.memory.buffer, at >>> 0);
        return utf8Decoder.decode(rest.subarray(0, rest.indexOf(0)));
    }
}
