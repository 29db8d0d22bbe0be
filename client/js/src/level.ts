/** The level's geometry: where its meshes come from, and how a program reads them. */
import type { Replica } from "./actor.js";
import type { Core } from "./core.js";
import { report } from "./errors.js";
import type { Packed } from "./msgpack.js";
import type { Mesh, MeshCache, Vec3 } from "./types.js";

export function vec3Of(packed: Packed | undefined): Vec3 {
    const [x, y, z] = packed as [number, number, number];
    return { x, y, z };
}

/** A cache in the browser's own storage, which outlasts the page. Only a secure page has that; others keep nothing. */
export function browserMeshCache(name = "troupe-meshes"): MeshCache {
    const opened = globalThis.caches?.open(name);
    return {
        get: async (hash) => (await (await opened)?.match(`/${hash}.mesh`))?.arrayBuffer(),
        put: async (hash, bytes) => (await opened)?.put(`/${hash}.mesh`, new Response(bytes)),
    };
}

export class LevelGeometry {
    constructor(
        private readonly core: Core,
        private readonly actorOf: (handle: number) => Replica | null,
        private readonly refresh: () => void,
        private readonly cache?: MeshCache,
    ) {}

    get revision(): number {
        return this.core.invoke("level_revision") >>> 0;
    }

    shapes({ onlyCarried = false } = {}): object[] {
        this.refresh();
        return (this.core.read("level_shapes", Boolean(onlyCarried)) as Packed[][]).map(
            ([id, origin, axes, halfExtents, radius, carrier, mesh, scale]) => ({
                id,
                origin: vec3Of(origin),
                axes: (axes as Packed[]).map(vec3Of),
                halfExtents: vec3Of(halfExtents),
                radius,
                carrier: this.actorOf(carrier as number),
                mesh,
                scale: vec3Of(scale),
            }),
        );
    }

    mesh(hash: string): Mesh {
        return {
            vertices: new Float32Array(this.core.readRaw("mesh_vertices", String(hash))),
            indices: new Uint32Array(this.core.readRaw("mesh_indices", String(hash))),
        };
    }

    addMesh(bytes: ArrayBuffer | Uint8Array): void {
        this.core.must("add_mesh", new Uint8Array(bytes));
    }

    /** A cache that fails costs only a fetch from the server, which is under way. */
    async lookUp(hash: string): Promise<void> {
        try {
            const bytes = await this.cache?.get(hash);
            if (bytes) this.addMesh(bytes);
        } catch (error) {
            report(error);
        }
    }

    async store(hash: string): Promise<void> {
        try {
            await this.cache?.put?.(hash, this.core.readRaw("mesh_bytes", hash));
        } catch (error) {
            report(error);
        }
    }
}
