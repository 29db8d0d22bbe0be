/** The server's classes and types, and the conversion of values between their packed form and JavaScript's. */
import { TroupeError } from "./errors.js";
import { aliased, indexOfName, splitFormer } from "./former_names.js";
import type { Packed } from "./msgpack.js";

/** tr_kind, in <troupe/type.h>. */
export const enum Kind {
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    Uint8,
    Uint16,
    Uint32,
    Uint64,
    Float,
    Double,
    String,
    Name,
    Text,
    Enum,
    Struct,
    FixedArray,
    Array,
    Map,
    Set,
    Ref,
    ClassRef,
    Delegate,
    Multicast,
}

/** `former` is the text of its FormerName, or "". */
export type Member = [name: string, type: string, hasDefault: boolean, former: string];
export type RpcInfo = [
    name: string,
    runsOnServer: boolean,
    result: string | null,
    parameters: Member[],
    former: string,
];
export type ClassEvent = [
    index: number,
    name: string,
    parent: string,
    properties: Member[],
    functions: RpcInfo[],
    former: string,
];
export type TypeEvent = [
    name: string,
    kind: Kind,
    element: string,
    key: string,
    length: number,
    members: Member[],
    entries: [name: string, value: number | bigint, former: string][],
];

export interface ClassInfo {
    readonly name: string;
    readonly parent: string;
    readonly properties: readonly Member[];
    readonly functions: readonly RpcInfo[];
}

/** How references become objects, and go back. */
export interface References {
    actorOf(handle: number): unknown;
    /** Undefined if it is not one of this client's actors. */
    handleOf(actor: unknown): number | undefined;
}

function describe(value: unknown): string {
    if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
    if (Array.isArray(value)) return `an array of ${value.length}`;
    return typeof value === "object" && value !== null ? "an object" : String(value);
}

export class Schema {
    readonly classes: ClassInfo[] = [];
    private readonly classesByName = new Map<string, ClassInfo>();
    private readonly classesByFormerName = new Map<string, ClassInfo>();
    private readonly types = new Map<string, TypeEvent>();

    constructor(private readonly references: References) {}

    addClass([index, name, parent, properties, functions, former]: ClassEvent): void {
        const info = { name, parent, properties, functions };
        this.classes[index] = info;
        this.classesByName.set(name, info);
        for (const old of splitFormer(former)) this.classesByFormerName.set(old, info);
    }

    addType(type: TypeEvent): void {
        this.types.set(type[0], type);
    }

    /** The server's name for a class, which it must have. */
    checkClass(name: string): string {
        const info = this.findClass(name);
        if (!info) throw new TroupeError("not_found", `the server has no class ${name}`);
        return info.name;
    }

    isA(info: ClassInfo | undefined, name: string): boolean {
        const wanted = this.findClass(name);
        while (info && info !== wanted) info = this.classesByName.get(info.parent);
        return info !== undefined;
    }

    private findClass(name: string): ClassInfo | undefined {
        return this.classesByName.get(name) ?? this.classesByFormerName.get(name);
    }

    decode(typeName: string, packed: Packed): unknown {
        const [, kind, element, key, , members, entries] = this.types.get(typeName)!;
        const items = packed as Packed[];
        switch (kind) {
            case Kind.Int64:
            case Kind.Uint64:
                return BigInt(packed as number);
            case Kind.Enum:
                return entries.find(([, value]) => value === packed)?.[0] ?? packed;
            case Kind.Struct:
            case Kind.Delegate:
                return aliased(
                    Object.fromEntries(members.map(([name, type], i) => [name, this.decode(type, items[i]!)])),
                    members,
                );
            case Kind.FixedArray:
            case Kind.Array:
            case Kind.Multicast:
                return items.map((item) => this.decode(element, item));
            case Kind.Set:
                return new Set(items.map((item) => this.decode(element, item)));
            case Kind.Map:
                return new Map(
                    Array.from(packed as Map<Packed, Packed>, ([k, v]) => [
                        this.decode(key, k),
                        this.decode(element, v),
                    ]),
                );
            case Kind.Ref:
                return this.references.actorOf(packed as number);
            default:
                return packed;
        }
    }

    /** `path` names the value in an error. The module checks the ranges. */
    encode(typeName: string, value: unknown, path: string): Packed {
        const type = this.types.get(typeName)!;
        const packed = this.encodeComposite(type, value, path) ?? this.encodeScalar(type, value);
        if (packed !== undefined) return packed;
        const entries = type[6].map(([name]) => name).join(", ");
        throw new TroupeError(
            "type",
            `${path} is ${describe(value)}; expected ${entries ? `one of ${entries}` : typeName}`,
        );
    }

    private encodeComposite([name, kind, element, key, , members]: TypeEvent, value: unknown, path: string) {
        if (typeof value !== "object" || value === null) return undefined;
        if (kind === Kind.Struct || kind === Kind.Delegate) {
            const fields = value as Record<string, unknown>;
            const given = members.map(([member]) => fields[member]);
            for (const key of Object.keys(fields)) {
                const index = indexOfName(members, key);
                if (index < 0) throw new TroupeError("type", `${path} has ${key}, which is not a member of ${name}`);
                if (members[index]![0] !== key) given[index] = fields[key];
            }
            return members.map(([member, type], i) => this.encode(type, given[i], `${path}.${member}`));
        }
        if (kind === Kind.Map) {
            if (!(value instanceof Map)) return undefined;
            return new Map(
                Array.from(value as Map<unknown, unknown>, ([k, v]) => [
                    this.encode(key, k, `a key of ${path}`),
                    this.encode(element, v, `${path}[${describe(k)}]`),
                ]),
            );
        }
        if (!element || !(Symbol.iterator in value) || value instanceof Map) return undefined;
        return Array.from(value as Iterable<unknown>, (item, i) => this.encode(element, item, `${path}[${i}]`));
    }

    private encodeScalar([, kind, , , , , entries]: TypeEvent, value: unknown): Packed | undefined {
        if (kind >= Kind.Int8 && kind <= Kind.Uint64) {
            if (typeof value !== "bigint") return Number.isSafeInteger(value) ? BigInt(value as number) : undefined;
            return value === BigInt.asIntN(64, value) || value === BigInt.asUintN(64, value) ? value : undefined;
        }
        switch (kind) {
            case Kind.Bool:
                return typeof value === "boolean" ? value : undefined;
            case Kind.Float:
            case Kind.Double:
                return typeof value === "number" ? value : undefined;
            case Kind.String:
            case Kind.Name:
            case Kind.Text:
                return typeof value === "string" ? value : undefined;
            case Kind.ClassRef:
                if (typeof value === "string") return this.findClass(value)?.name ?? value;
                return value === null ? value : undefined;
            case Kind.Enum: {
                const entry = typeof value === "string" ? entries[indexOfName(entries, value)] : undefined;
                return entry && BigInt(entry[1]);
            }
            case Kind.Ref: {
                const handle = value === null ? 0 : this.references.handleOf(value);
                return handle === undefined ? undefined : BigInt(handle);
            }
            default:
                return undefined;
        }
    }
}
