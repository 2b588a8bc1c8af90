// One mesh of a figure, in its materials, as clay, or painted with numbers. ../../src/session/surface.rs has its layout.

import * as THREE from "three";
import { ramp } from "../ramp.js";

const { BufferAttribute, Color, InterleavedBufferAttribute } = THREE;
const CLAYS = [new Color(0.36, 0.45, 0.58), new Color(0.48, 0.56, 0.68), new Color(0.27, 0.34, 0.46)];
/** The colours that a ramp is sampled at. The number is odd, so that one lies in its middle. */
const SHADES = 255;

export class Surface extends THREE.Group {
  geometry = new THREE.BufferGeometry();
  #clay = new THREE.MeshPhongMaterial({ side: THREE.DoubleSide, shininess: 24 });
  skin = new THREE.Mesh(this.geometry, /** @type {THREE.Material | THREE.Material[]} */ (this.#clay));
  wire = new THREE.Mesh(
    this.geometry,
    new THREE.MeshBasicMaterial({ wireframe: true, transparent: true, opacity: 0.35 }),
  );
  /** One for each group of triangles, once the file's have come. @type {THREE.Material[] | undefined} */
  #materials;
  /** The vertex that each further one is a copy of. */
  #copies;
  /** The file's own. @type {THREE.InterleavedBufferAttribute | undefined} */
  #colours;
  /** @type {THREE.BufferAttribute | undefined} */
  #painted;
  #tint;
  #isWound = false;

  /** @param {MeshLayout} layout @param {number} ordinal @param {ArrayBuffer} payload @param {number} at */
  constructor(layout, ordinal, payload, at) {
    super();
    const { geometry, skin, wire } = this;
    const count = layout.vertices + layout.copies;
    this.layout = layout;
    this.#tint = CLAYS[ordinal % CLAYS.length];
    geometry.setIndex(new BufferAttribute(new Uint32Array(payload, at, layout.triangles * 3).slice(), 1));
    this.#copies = new Uint32Array(payload, (at += layout.triangles * 12), layout.copies);
    at += layout.copies * 4;
    if (layout.painted) {
      const paints = new THREE.InterleavedBuffer(new Float32Array(payload, at, count * 8), 8);
      geometry.setAttribute("uv", new InterleavedBufferAttribute(paints, 2, 0));
      geometry.setAttribute("uv1", new InterleavedBufferAttribute(paints, 2, 2));
      this.#colours = new InterleavedBufferAttribute(paints, 4, 4);
    }
    /** Where the next mesh starts in the payload. */
    this.end = at + (layout.painted ? count * 32 : 0);
    let first = 0;
    layout.groups.forEach(([, triangles], group) =>
      geometry.addGroup((first += 3 * triangles) - 3 * triangles, 3 * triangles, group),
    );
    for (const name of ["position", "normal"]) {
      geometry.setAttribute(name, new BufferAttribute(new Float32Array(count * 3), 3).setUsage(THREE.DynamicDrawUsage));
    }
    // The points change with every frame, and nothing needs their bounds.
    geometry.boundingSphere = new THREE.Sphere(new THREE.Vector3(), Infinity);
    skin.castShadow = skin.receiveShadow = true;
    skin.frustumCulled = wire.frustumCulled = false;
    this.add(skin, wire);
  }

  /** @param {THREE.Material[]} materials All the character's. */
  clothe(materials) {
    if (!this.layout.painted) return;
    this.#materials = this.layout.groups.map(([material]) => {
      const own = materials[material ?? -1]?.clone() ?? new THREE.MeshPhongMaterial({ side: THREE.DoubleSide });
      return Object.assign(own, { vertexColors: this.layout.coloured });
    });
  }

  /** @param {Float32Array} points @param {Float32Array} normals */
  pose(points, normals) {
    this.#fill(this.geometry.attributes.position, points);
    this.#fill(this.geometry.attributes.normal, normals);
    if (!this.#isWound) this.#wind();
  }

  /** @param {Float32Array} [values] From 0 to 1, for each vertex. @param {number[][]} [stops] */
  paint(values, stops) {
    if (!values) return void (this.#painted = undefined);
    const shades = Array.from({ length: SHADES }, (_, shade) => {
      const [r, g, b] = ramp(shade / (SHADES - 1), stops);
      return new Color().setRGB(r / 255, g / 255, b / 255, THREE.SRGBColorSpace);
    });
    const colours = new Float32Array(3 * values.length);
    values.forEach((value, vertex) =>
      shades[Math.round(Math.min(Math.max(value || 0, 0), 1) * (SHADES - 1))].toArray(colours, 3 * vertex),
    );
    this.#painted ??= new BufferAttribute(new Float32Array(3 * this.geometry.attributes.position.count), 3);
    this.#fill(this.#painted, colours);
  }

  /** For each vertex, its edge that has changed most: 0 at half its length in `rest`, and 1 at twice. @param {Float32Array} rest */
  stretchFrom(rest) {
    const [{ vertices }, points] = [this.layout, this.geometry.attributes.position.array];
    const corners = this.geometry.index?.array ?? [];
    const squared = (/** @type {ArrayLike<number>} */ of, /** @type {number} */ a, /** @type {number} */ b) =>
      (of[3 * a] - of[3 * b]) ** 2 + (of[3 * a + 1] - of[3 * b + 1]) ** 2 + (of[3 * a + 2] - of[3 * b + 2]) ** 2;
    const origin = (/** @type {number} */ vertex) => (vertex < vertices ? vertex : this.#copies[vertex - vertices]);
    const [least, most] = [new Float32Array(vertices).fill(1), new Float32Array(vertices).fill(1)];
    for (let corner = 0; corner < corners.length; corner++) {
      const a = origin(corners[corner]);
      const b = origin(corners[corner % 3 === 2 ? corner - 2 : corner + 1]);
      const before = squared(rest, a, b);
      if (before === 0) continue;
      const ratio = squared(points, a, b) / before;
      least[a] = Math.min(least[a], ratio);
      least[b] = Math.min(least[b], ratio);
      most[a] = Math.max(most[a], ratio);
      most[b] = Math.max(most[b], ratio);
    }
    return most.map((ratio, vertex) => 0.5 + Math.log2(ratio * least[vertex] > 1 ? ratio : least[vertex]) / 4);
  }

  /** @param {import("../app.js").App["display"]} display @param {boolean} isGlass */
  dress(display, isGlass) {
    const [clay, painted] = [this.#clay, this.#painted];
    const own = display.clay || isGlass || painted ? undefined : this.#materials;
    const colours = painted ?? this.#colours;
    if (colours) this.geometry.setAttribute("color", colours);
    if (isGlass !== clay.transparent || Boolean(painted) !== clay.vertexColors) {
      const glass = { transparent: isGlass, opacity: isGlass ? 0.15 : 1, depthWrite: !isGlass };
      Object.assign(clay, glass, { vertexColors: Boolean(painted), needsUpdate: true });
    }
    clay.color.set(painted ? 0xffffff : this.#tint);
    const offset = { polygonOffset: display.wireframe, polygonOffsetFactor: 1, polygonOffsetUnits: 1 };
    (own ?? [clay]).forEach((material) => Object.assign(material, offset));
    Object.assign(this.skin, { material: own ?? clay, visible: display.mesh });
    this.wire.visible = display.wireframe;
    this.wire.material.color.set(display.mesh ? 0x0a1020 : 0xc9d3e6);
  }

  discard() {
    [this.geometry, this.#clay, this.wire.material, ...(this.#materials ?? [])].forEach((own) => own.dispose());
  }

  /** @param {THREE.BufferAttribute | THREE.InterleavedBufferAttribute} attribute @param {Float32Array} triples */
  #fill(attribute, triples) {
    const { array } = attribute;
    array.set(triples);
    for (let at = 0; at < 3 * this.#copies.length; at++) {
      array[triples.length + at] = triples[3 * this.#copies[Math.floor(at / 3)] + (at % 3)];
    }
    attribute.needsUpdate = true;
  }

  /** A mirroring node turns its triangles inside out, and a material may draw only their fronts. */
  #wind() {
    const { index, attributes } = this.geometry;
    const [triangle, face, normal] = [new THREE.Triangle(), new THREE.Vector3(), new THREE.Vector3()];
    const corners = index?.array ?? new Uint32Array();
    let agreement = 0;
    for (let at = 0; at < corners.length; at += 3) {
      triangle.setFromAttributeAndIndices(attributes.position, corners[at], corners[at + 1], corners[at + 2]);
      agreement += triangle.getNormal(face).dot(normal.fromBufferAttribute(attributes.normal, corners[at]));
    }
    for (let at = 0; agreement < 0 && at < corners.length; at += 3) corners.subarray(at, at + 3).reverse();
    if (index) index.needsUpdate = true;
    this.#isWound = true;
  }
}
