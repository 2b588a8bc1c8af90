// One posed character: meshes, skeleton, axes and collision spheres. It draws what the server evaluated.

import * as THREE from "three";
import { Surface } from "./surface.js";

const { Color, Matrix4, Vector3 } = THREE;
const [BONE, JOINT, SELECTED, BELOW, DIFFERS] = [0xffd9b0, 0xff8a30, 0xffe066, 0x62c4f5, 0xff4d6a].map(
  (hex) => new Color(hex),
);
const [SPHERE, CONTACT] = [new Color(0x62c4f5), new Color(0xff2038)];
const AXES = [0xff5a5a, 0x6fdc6f, 0x5a9cff].map((hex) => new Color(hex));
const UP = new Vector3(0, 1, 0);

/** An octahedron from the origin to +Y, widest near its start. */
function boneGeometry() {
  const profile = [
    [0, 0],
    [1, 0.18],
    [0, 1],
  ].map(([radius, height]) => new THREE.Vector2(radius, height));
  return new THREE.LatheGeometry(profile, 4);
}

/** @param {THREE.BufferGeometry} geometry @param {THREE.Material} material @param {number} count */
function instances(geometry, material, count) {
  const mesh = new THREE.InstancedMesh(geometry, material, count);
  mesh.instanceColor = new THREE.InstancedBufferAttribute(new Float32Array(count * 3), 3);
  mesh.frustumCulled = false;
  return mesh;
}

/** Stretches an instance from one point to another. @param {THREE.Vector3} from @param {THREE.Vector3} to @param {number} width */
function spanning(from, to, width) {
  const along = to.clone().sub(from);
  const scale = new Vector3(width, along.length(), width);
  return new Matrix4().compose(from, new THREE.Quaternion().setFromUnitVectors(UP, along.normalize()), scale);
}

/** @param {THREE.Vector3} centre @param {number} radius */
const ball = (centre, radius) => new Matrix4().makeScale(radius, radius, radius).setPosition(centre);

/** @param {THREE.InstancedMesh} mesh @param {number} index @param {THREE.Matrix4} matrix @param {THREE.Color} colour */
function put(mesh, index, matrix, colour) {
  mesh.setMatrixAt(index, matrix);
  mesh.setColorAt(index, colour);
  mesh.instanceMatrix.needsUpdate = true;
  if (mesh.instanceColor) mesh.instanceColor.needsUpdate = true;
}

export class Figure extends THREE.Group {
  /** Holds what is in the file's own units and axes. */
  #file = new THREE.Group();
  /** From each joint's frame to the figure's. @type {THREE.Matrix4[]} */
  #frames = [];
  /** The root and the joints above it. @type {Set<number | null>} */
  #trunk = new Set();

  /** @param {import("../app.js").App} app @param {Character} character */
  constructor(app, character) {
    super();
    this.app = app;
    this.character = character;
    /** What stands under it while there are several. */
    this.caption = "";
    /** Whether it shows the page's pose, and so has handles. */
    this.isPosed = false;
    // A joint above the root may stay at the origin while the body travels, so no bone is drawn from it.
    for (let joint = character.root; joint !== null; joint = character.joints[joint].parent) this.#trunk.add(joint);
    const { meshes, joints, spheres, payload, payloadAt } = character;
    let at = payloadAt;
    this.surfaces = meshes.map((layout, ordinal) => {
      const surface = new Surface(layout, ordinal, payload, at);
      at = surface.end;
      this.#file.add(surface);
      return surface;
    });
    const lit = (/** @type {THREE.MeshLambertMaterialParameters} */ more) =>
      new THREE.MeshLambertMaterial({ transparent: true, ...more });
    this.bones = instances(boneGeometry(), lit({ flatShading: true }), joints.length);
    this.balls = instances(new THREE.SphereGeometry(1, 12, 8), lit({}), joints.length);
    const rod = new THREE.CylinderGeometry(1, 1, 1, 5).translate(0, 0.5, 0);
    this.axes = instances(rod, new THREE.MeshBasicMaterial({ transparent: true, depthTest: false }), joints.length * 3);
    this.spheres = instances(new THREE.SphereGeometry(1, 16, 12), new THREE.MeshLambertMaterial(), spheres);
    [this.bones, this.balls, this.axes].forEach((mesh, order) => (mesh.renderOrder = order + 1));
    this.#file.matrixAutoUpdate = false;
    this.#file.add(this.spheres);
    this.add(this.#file, this.bones, this.balls, this.axes);
  }

  /** @param {Frame} frame @param {number} variant Which of the frame's sets of meshes to show. */
  pose(frame, variant) {
    const { joints, meshes } = this.character;
    let at = frame.payloadAt;
    const take = (/** @type {number} */ count) => new Float32Array(frame.payload, (at += count * 4) - count * 4, count);
    const toStage = this.#file.matrix.fromArray(frame.toStage);
    this.#file.matrixWorldNeedsUpdate = true;
    this.#frames = joints.map(() =>
      new Matrix4()
        .fromArray([...take(12), 0, 0, 0, 1])
        .transpose()
        .premultiply(toStage),
    );
    const touching = new Set(frame.contacts.flat());
    this.spheres.count = frame.spheres;
    for (let sphere = 0; sphere < frame.spheres; sphere++) {
      const [x, y, z, radius] = take(4);
      put(this.spheres, sphere, ball(new Vector3(x, y, z), radius), touching.has(sphere) ? CONTACT : SPHERE);
    }
    at += variant * meshes.reduce((sum, { vertices }) => sum + vertices * 24, 0);
    this.surfaces.forEach((surface) =>
      surface.pose(take(surface.layout.vertices * 3), take(surface.layout.vertices * 3)),
    );
  }

  /** @param {Paint} [paint] */
  paint(paint) {
    let first = 0;
    for (const surface of this.surfaces) {
      const end = first + surface.layout.vertices;
      const stretch = paint?.rest && surface.stretchFrom(paint.rest.subarray(3 * first, 3 * end));
      surface.paint(stretch ?? paint?.values?.subarray(first, end), paint?.ramp);
      first = end;
    }
  }

  /** Applies the display options and the selection. */
  dress() {
    const { character, app } = this;
    const { display } = app;
    const { selected, hovered, differing } =
      character === app.character ? app : { selected: null, hovered: null, differing: new Set() };
    const isBare = !display.mesh || this.surfaces.length === 0;
    // The spheres are inside the mesh, so it is made transparent while they are shown.
    this.surfaces.forEach((surface) => surface.dress(display, this.spheres.count > 0));
    for (const mesh of [this.bones, this.balls]) {
      // Inside a mesh the skeleton shows through it.
      Object.assign(mesh, {
        visible: display.skeleton || (this.surfaces.length === 0 && character !== app.character),
        castShadow: isBare,
      });
      Object.assign(mesh.material, { depthTest: isBare && this.spheres.count === 0, opacity: isBare ? 1 : 0.75 });
    }
    this.axes.visible = display.axes;
    const origins = this.#frames.map((frame) => new Vector3().setFromMatrixPosition(frame));
    const girth = isBare ? 1 : 0.5;
    character.joints.forEach(({ parent, tip }, joint) => {
      const start = this.#trunk.has(joint) ? null : parent;
      const [from, to] = [origins[start ?? joint], origins[joint]];
      const length = start === null ? Infinity : from.distanceTo(to);
      let above = parent;
      while (selected !== null && above !== null && above !== selected) above = character.joints[above].parent;
      const isPicked = joint === selected || joint === hovered;
      const tint = differing.has(joint) ? DIFFERS : selected !== null && above === selected ? BELOW : undefined;
      const radius = isPicked ? 0.013 : tip ? 0 : girth * THREE.MathUtils.clamp(length * 0.2, 0.005, 0.011);
      put(this.bones, joint, spanning(from, to, girth * Math.min(length * 0.11, 0.022)), tint ?? BONE);
      put(this.balls, joint, ball(to, radius), isPicked ? SELECTED : (tint ?? JOINT));
      for (let axis = 0; display.axes && axis < 3; axis++) {
        const end = new Vector3()
          .setFromMatrixColumn(this.#frames[joint], axis)
          .setLength(tip ? 0 : 0.035)
          .add(to);
        put(this.axes, joint * 3 + axis, spanning(to, end, 0.0012), AXES[axis]);
      }
    });
  }

  /** The bounds of the meshes or, without any, of the joints. */
  bounds() {
    const box = new THREE.Box3();
    for (const { geometry } of this.surfaces)
      box.union(new THREE.Box3().setFromArray(geometry.attributes.position.array));
    const body = [...this.#frames.keys()].filter((joint) => joint === this.character.root || !this.#trunk.has(joint));
    if (box.isEmpty()) return box.setFromPoints(body.map((joint) => this.jointPosition(joint)));
    return box.applyMatrix4(this.#file.matrix).translate(this.position);
  }

  /** @param {number} joint @param {Triple} offset In the joint's frame. */
  pointOn(joint, offset) {
    return new Vector3(...offset).applyMatrix4(this.#frames[joint]).add(this.position);
  }

  /** @param {number} joint */
  jointPosition(joint) {
    return this.pointOn(joint, [0, 0, 0]);
  }

  rootPosition() {
    const { root } = this.character;
    return root === null ? this.position.clone() : this.jointPosition(root);
  }

  /** @param {THREE.Vector3} point In the file's world. */
  toWorld(point) {
    return point.applyMatrix4(this.#file.matrix).add(this.position);
  }

  /** @param {THREE.Vector3} point On the stage. */
  toFile(point) {
    return point.sub(this.position).applyMatrix4(this.#file.matrix.clone().invert());
  }

  /** Frees its memory on the GPU. */
  discard() {
    this.removeFromParent();
    this.surfaces.forEach((surface) => surface.discard());
    for (const part of [this.bones, this.balls, this.axes, this.spheres]) {
      [part, part.geometry, ...[part.material].flat()].forEach((resource) => resource.dispose());
    }
  }
}
