// Draws the level's boxes and meshes from above. The server sends them, so the page needs no level file.

const BOX = {
    vertices: [-1, -1, -1, 1, -1, -1, -1, 1, -1, 1, 1, -1, -1, -1, 1, 1, -1, 1, -1, 1, 1, 1, 1, 1],
    indices: [
        0, 1, 3, 0, 3, 2, 4, 5, 7, 4, 7, 6, 0, 1, 5, 0, 5, 4, 2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 3, 7, 1, 7, 5,
    ],
};

// The edges of a shape's triangles, in metres. A vertex is scaled, turned onto the shape's axes, and moved to its origin.
function addEdges(path, level, { mesh, scale, halfExtents: half, radius, axes: [u, v, w], origin }) {
    const { vertices, indices } = mesh ? level.mesh(mesh) : BOX;
    const size = mesh ? scale : { x: half.x + radius, y: half.y + radius, z: half.z + radius };
    function corner(i) {
        const at = 3 * indices[i];
        const [x, y, z] = [vertices[at] * size.x, vertices[at + 1] * size.y, vertices[at + 2] * size.z];
        return [origin.x + x * u.x + y * v.x + z * w.x, origin.y + x * u.y + y * v.y + z * w.y];
    }
    for (let i = 0; i < indices.length; i += 3) {
        path.moveTo(...corner(i + 2));
        for (let j = 0; j < 3; j++) path.lineTo(...corner(i + j));
    }
}

function edgesOf(level, shapes) {
    const path = new Path2D();
    for (const shape of shapes) addEdges(path, level, shape);
    return path;
}

let fixed = { revision: -1 };

export function drawLevel(level, context, [originX, originY], pixelsPerM) {
    if (fixed.revision !== level.revision) {
        const shapes = level.shapes().filter((shape) => !shape.carrier);
        fixed = { revision: level.revision, edges: edgesOf(level, shapes) };
    }
    context.setTransform(pixelsPerM, 0, 0, -pixelsPerM, originX, originY);
    Object.assign(context, { strokeStyle: "#7283bd", lineWidth: 1.5 / pixelsPerM });
    context.stroke(fixed.edges);
    context.stroke(edgesOf(level, level.shapes({ onlyCarried: true })));
    context.resetTransform();
}
