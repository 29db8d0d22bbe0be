/** The part of MessagePack that the module reads and writes. What it reads comes from the module, so is well formed. */

export type Packed = null | boolean | number | bigint | string | Uint8Array | Packed[] | Map<Packed, Packed>;

const utf8Decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const utf8Encoder = new TextEncoder();

export class Reader {
    private readonly view: DataView;
    private at = 0;

    constructor(private readonly bytes: Uint8Array) {
        this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    }

    get done(): boolean {
        return this.at >= this.bytes.length;
    }

    /** An integer is a number if that is exact, and otherwise a bigint. */
    read(): Packed {
        const tag = this.unsigned(1);
        if (tag < 0x80) return tag;
        if (tag < 0x90) return this.map(tag - 0x80);
        if (tag < 0xa0) return this.array(tag - 0x90);
        if (tag < 0xc0) return utf8Decoder.decode(this.span(tag - 0xa0));
        if (tag >= 0xe0) return tag - 0x100;
        switch (tag) {
            case 0xc0:
                return null;
            case 0xc2:
                return false;
            case 0xc3:
                return true;
            case 0xc4:
            case 0xc5:
            case 0xc6:
                return this.span(this.unsigned(1 << (tag - 0xc4))).slice();
            case 0xca:
                return this.view.getFloat32(this.skip(4));
            case 0xcb:
                return this.view.getFloat64(this.skip(8));
            case 0xcc:
            case 0xcd:
            case 0xce:
                return this.unsigned(1 << (tag - 0xcc));
            case 0xcf:
                return narrowed(this.view.getBigUint64(this.skip(8)));
            case 0xd0:
                return this.view.getInt8(this.skip(1));
            case 0xd1:
                return this.view.getInt16(this.skip(2));
            case 0xd2:
                return this.view.getInt32(this.skip(4));
            case 0xd3:
                return narrowed(this.view.getBigInt64(this.skip(8)));
            case 0xd9:
            case 0xda:
            case 0xdb:
                return utf8Decoder.decode(this.span(this.unsigned(1 << (tag - 0xd9))));
            case 0xdc:
            case 0xdd:
                return this.array(this.unsigned(2 << (tag - 0xdc)));
            case 0xde:
            case 0xdf:
                return this.map(this.unsigned(2 << (tag - 0xde)));
            default:
                throw new Error(`unexpected MessagePack tag ${tag}`);
        }
    }

    /** Returns where the skipped bytes begin. */
    private skip(size: number): number {
        this.at += size;
        return this.at - size;
    }

    private unsigned(size: number): number {
        const at = this.skip(size);
        return size === 1 ? this.view.getUint8(at) : size === 2 ? this.view.getUint16(at) : this.view.getUint32(at);
    }

    private span(size: number): Uint8Array {
        return this.bytes.subarray(this.skip(size), this.at);
    }

    private array(count: number): Packed[] {
        const items: Packed[] = [];
        for (let i = 0; i < count; i++) items.push(this.read());
        return items;
    }

    private map(count: number): Map<Packed, Packed> {
        const entries = new Map<Packed, Packed>();
        for (let i = 0; i < count; i++) entries.set(this.read(), this.read());
        return entries;
    }
}

function narrowed(integer: bigint): number | bigint {
    return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}

/** A bigint is written as an integer and a number as a double, each in its widest form: the bytes go no further than
 * the module. */
export function pack(value: Packed): Uint8Array {
    const bytes: number[] = [];
    const scratch = new DataView(new ArrayBuffer(8));
    const put = (tag: number, size: number): void => {
        bytes.push(tag, ...new Uint8Array(scratch.buffer, 0, size));
    };
    const putCount = (tag: number, count: number): void => {
        scratch.setUint32(0, count);
        put(tag, 4);
    };
    const write = (item: Packed): void => {
        if (item === null) {
            put(0xc0, 0);
        } else if (typeof item === "boolean") {
            put(item ? 0xc3 : 0xc2, 0);
        } else if (typeof item === "number") {
            scratch.setFloat64(0, item);
            put(0xcb, 8);
        } else if (typeof item === "bigint") {
            scratch.setBigUint64(0, BigInt.asUintN(64, item));
            put(item < 0 ? 0xd3 : 0xcf, 8);
        } else if (Array.isArray(item)) {
            putCount(0xdd, item.length);
            item.forEach(write);
        } else if (item instanceof Map) {
            putCount(0xdf, item.size);
            for (const entry of item) entry.forEach(write);
        } else {
            const content = typeof item === "string" ? utf8Encoder.encode(item) : item;
            putCount(typeof item === "string" ? 0xdb : 0xc6, content.length);
            for (const byte of content) bytes.push(byte);
        }
    };
    write(value);
    return Uint8Array.from(bytes);
}
