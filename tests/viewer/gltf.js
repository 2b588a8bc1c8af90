// Small glTF files that the tests write.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";

/** Builds a glTF with one mesh. `describe` gets a function that stores an array, and one that makes it an accessor. */
function writeGltf(path, describe) {
  const [chunks, bufferViews, accessors] = [[], [], []];
  let size = 0;
  const view = (array) => {
    chunks.push(Buffer.from(array.buffer));
    return (
      bufferViews.push({
        buffer: 0,
        byteOffset: (size += array.byteLength) - array.byteLength,
        byteLength: array.byteLength,
      }) - 1
    );
  };
  const accessor = (array, width, more = { bufferView: view(array), count: array.length / width }) => {
    const componentType = array instanceof Float32Array ? 5126 : 5125;
    return accessors.push({ componentType, type: width > 1 ? `VEC${width}` : "SCALAR", ...more }) - 1;
  };
  const own = describe(view, accessor);
  const buffers = [
    { byteLength: size, uri: `data:application/octet-stream;base64,${Buffer.concat(chunks).toString("base64")}` },
  ];
  const frame = { asset: { version: "2.0" }, scenes: [{ nodes: [0] }], nodes: [{ mesh: 0 }] };
  writeFileSync(path, JSON.stringify({ ...frame, buffers, bufferViews, accessors, ...own }));
}

/** Three unit squares in a row, mirrored by their node: with the picture `png`, a missing one, and green vertices. */
export function writeSquares(path, png) {
  writeGltf(path, (_, accessor) => {
    const square = (x, material, more) => {
      const POSITION = accessor(Float32Array.of(x, 0, 0, x + 1, 0, 0, x + 1, 1, 0, x, 1, 0), 3);
      const NORMAL = accessor(Float32Array.of(0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1), 3);
      const TEXCOORD_0 = accessor(Float32Array.of(0, 1, 1, 1, 1, 0, 0, 0), 2);
      return {
        attributes: { POSITION, NORMAL, TEXCOORD_0, ...more },
        indices: accessor(Uint32Array.of(0, 1, 2, 0, 2, 3), 1),
        material,
      };
    };
    const COLOR_0 = accessor(Float32Array.of(0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0), 3);
    const textured = (index, baseColorFactor) => ({
      pbrMetallicRoughness: { baseColorTexture: { index }, baseColorFactor, metallicFactor: 0 },
    });
    return {
      nodes: [{ mesh: 0, scale: [-1, 1, 1] }],
      meshes: [{ primitives: [square(0, 0), square(1, 1, {}), square(2, undefined, { COLOR_0 })] }],
      materials: [textured(0), textured(1, [1, 0, 0, 1])],
      textures: [{ source: 0 }, { source: 1 }],
      images: [{ uri: `data:image/png;base64,${png.toString("base64")}` }, { uri: "missing.png" }],
    };
  });
}

/** A sheet of 100,000 vertices with 1,100 shapes, whose names make 150 sliders and 950 combos. */
export function writeLargeFace(path) {
  const [width, height, moved] = [400, 250, 500];
  const letter = (index) => String.fromCharCode(97 + index);
  const sliders = Array.from(
    { length: 150 },
    (_, index) => `move${letter(index % 15)}${letter(Math.floor(index / 15))}`,
  );
  const combos = Array.from(
    { length: 950 },
    (_, index) => `${sliders[index % 150]}_${sliders[(index + 1 + Math.floor(index / 150)) % 150]}`,
  );
  const targetNames = [...sliders, ...combos];
  writeGltf(path, (view, accessor) => {
    const count = width * height;
    const place = (_, index) => [Math.floor(index / 3) % width, Math.floor(index / 3 / width), 0][index % 3];
    const corners = [];
    for (let vertex = 0; vertex < count - width; vertex++) {
      if (vertex % width < width - 1)
        corners.push(vertex, vertex + 1, vertex + width, vertex + 1, vertex + width + 1, vertex + width);
    }
    const deltas = Float32Array.from({ length: 3 * moved }, (_, index) => (index % 3 === 2 ? 1 : 0));
    const values = { bufferView: view(deltas) };
    const targets = targetNames.map((_, shape) => {
      const bufferView = view(Uint32Array.from({ length: moved }, (_, index) => 90 * shape + index));
      const sparse = { count: moved, indices: { bufferView, componentType: 5125 }, values };
      return { POSITION: accessor(deltas, 3, { count, sparse }) };
    });
    const attributes = { POSITION: accessor(Float32Array.from({ length: 3 * count }, place), 3) };
    return {
      meshes: [
        {
          primitives: [{ attributes, indices: accessor(Uint32Array.from(corners), 1), targets }],
          extras: { targetNames },
        },
      ],
    };
  });
  return sliders;
}

/** A picture that is red above and blue below. */
export function redOverBlue() {
  const drawing = "color=red:8x8,drawbox=0:4:8:4:blue:fill";
  return execFileSync("ffmpeg", [
    ..."-v error -f lavfi -i".split(" "),
    drawing,
    ..."-frames:v 1 -c:v png -f image2pipe -".split(" "),
  ]);
}
