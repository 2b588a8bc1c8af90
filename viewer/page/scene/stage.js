// The studio: camera, lights and floor. The server scales every character to about one unit, with +Y up.

import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { byId } from "../dom.js";
import { Figure } from "./figure.js";

const { Vector2, Vector3 } = THREE;
const BACKDROP = new THREE.Color(0x181b22);
const TO_KEY_LIGHT = new Vector3(-0.4, 0.74, 0.54);
const TO_EYE = new Vector3(0.3, 0.17, 0.94);

/** A pool of light with a grid, which fades into the backdrop, and the shadow on it. */
function makeFloor() {
  const pool = new THREE.ShaderMaterial({
    uniforms: { backdrop: { value: BACKDROP } },
    depthWrite: false,
    vertexShader: `
      varying vec2 local, world;
      void main() {
        local = position.xz;
        world = (modelMatrix * vec4(position, 1.0)).xz;
        gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
      }`,
    fragmentShader: `
      uniform vec3 backdrop;
      varying vec2 local, world;
      void main() {
        vec2 cells = world / 0.25, pixels = abs(cells - round(cells)) / fwidth(cells);
        float line = max(1.0 - min(pixels.x, pixels.y), 0.0);
        float nearness = max(1.0 - dot(local, local) / 6.25, 0.0);
        gl_FragColor = vec4(mix(backdrop, vec3(0.048, 0.056, 0.075) * (1.0 + 0.7 * line), pow(nearness, 3.0)), 1.0);
      }`,
  });
  const disc = new THREE.CircleGeometry(2.5, 24).rotateX(-Math.PI / 2);
  const shadow = new THREE.Mesh(disc, new THREE.ShadowMaterial({ opacity: 0.6, depthWrite: false }));
  shadow.receiveShadow = true;
  return new THREE.Mesh(disc, pool).add(shadow);
}

export class Stage {
  canvas = byId("canvas", HTMLCanvasElement);
  /** One, or two side by side. @type {Figure[]} */
  figures = [];
  /** @type {(() => void)[]} */
  afterDraw = [];
  camera = new THREE.PerspectiveCamera(29, 1, 0.01, 200);

  // Pictures are drawn off screen, where the anti-aliasing can change and exports can have any size.
  #renderer = new THREE.WebGLRenderer({ canvas: this.canvas, depth: false });
  #picture = new THREE.WebGLRenderTarget(1, 1, { samples: 4, colorSpace: THREE.SRGBColorSpace });
  #screen = new THREE.Mesh(new THREE.PlaneGeometry(2, 2), new THREE.MeshBasicMaterial({ map: this.#picture.texture }));
  #screenCamera = new THREE.OrthographicCamera(-1, 1, 1, -1, -1, 1);
  #scene = new THREE.Scene();
  #controls = new OrbitControls(this.camera, this.canvas);
  #key = new THREE.DirectionalLight(0xffffff, 2.6);
  #floor = makeFloor();
  /** @type {Float32Array | undefined} */
  #weights;
  #drawWanted = false;
  #app;

  /** @param {import("../app.js").App} app */
  constructor(app) {
    this.#app = app;
    this.#renderer.shadowMap.enabled = this.#key.castShadow = true;
    Object.assign(this.#key.shadow, { normalBias: 0.006, bias: -0.0005, radius: 2.5 }).mapSize.set(2048, 2048);
    Object.assign(this.#key.shadow.camera, { left: -1.4, right: 1.4, top: 1.4, bottom: -1.4, near: 0, far: 9 });
    const [rim, fill] = [new THREE.DirectionalLight(0x8fb4ff, 1.5), new THREE.DirectionalLight(0xffffff, 0.55)];
    rim.position.set(0.78, 0.25, -0.57);
    fill.position.set(0, 0, 0);
    fill.target.position.set(0, 0, -1);
    this.camera.add(fill, fill.target);
    this.#scene.background = BACKDROP;
    this.#scene.add(
      new THREE.HemisphereLight(0xdde6ff, 0x807a78, 1.1),
      this.#key,
      this.#key.target,
      rim,
      this.camera,
      this.#floor,
    );
    Object.assign(this.#controls, { zoomToCursor: true, minDistance: 0.03, maxDistance: 60 });

    const redraw = () => this.redraw();
    this.#controls.addEventListener("change", redraw);
    this.canvas.addEventListener("webglcontextrestored", redraw);
    new ResizeObserver(redraw).observe(this.canvas);
    app.on(["selection", "display"], redraw);
    app.on(["character"], () => this.figures.splice(0).forEach((figure) => figure.discard()));
    app.on(["frame"], () => app.frame && this.#show(app.frame));
  }

  /** Draws once, when the screen is next refreshed. */
  redraw() {
    if (this.#drawWanted) return;
    this.#drawWanted = true;
    requestAnimationFrame(() => {
      this.#drawWanted = false;
      const [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight].map((side) =>
        Math.max(Math.round(side * devicePixelRatio), 1),
      );
      if (width !== this.canvas.width || height !== this.canvas.height) this.#renderer.setSize(width, height, false);
      this.#draw(width, height);
      this.#renderer.setRenderTarget(null);
      this.#renderer.render(this.#screen, this.#screenCamera);
      this.afterDraw.forEach((listener) => listener());
    });
  }

  /** The present frame as RGBA bytes, from the top row down. @param {number} width @param {number} height */
  capture(width, height) {
    this.#draw(width, height);
    const [upwards, pixels] = [0, 1].map(() => new Uint8Array(width * height * 4));
    this.#renderer.readRenderTargetPixels(this.#picture, 0, 0, width, height, upwards);
    for (let row = 0; row < height; row++) {
      pixels.set(upwards.subarray(row * width * 4, (row + 1) * width * 4), (height - 1 - row) * width * 4);
    }
    return pixels;
  }

  get mostSamples() {
    return this.#renderer.capabilities.maxSamples;
  }

  /** @param {number} samples */
  setAntiAliasing(samples) {
    this.#picture.samples = samples;
    this.#picture.dispose();
    this.redraw();
  }

  /** Shows a weight for each vertex, or none. @param {Float32Array} [weights] */
  paint(weights) {
    this.#weights = weights;
    this.figures.forEach((figure) => figure.paint(weights));
    this.redraw();
  }

  resetCamera() {
    const box = this.figures.reduce((box, figure) => box.union(figure.bounds()), new THREE.Box3());
    const half = box.getSize(new Vector3()).divideScalar(2);
    const aspect = this.canvas.clientWidth / this.canvas.clientHeight;
    const extent = Math.max(half.y, Math.hypot(half.x, half.z) / aspect, 0.3);
    const distance = half.z + (1.22 * extent) / Math.tan(THREE.MathUtils.degToRad(this.camera.fov / 2));
    box.getCenter(this.#controls.target);
    // Figures side by side are seen from the front, so that neither is nearer.
    const toEye = this.figures.length > 1 ? TO_EYE.clone().setX(0) : TO_EYE;
    this.camera.position.copy(this.#controls.target).addScaledVector(toEye, distance);
    this.#controls.update();
  }

  /** The pointer's place, in CSS pixels from the canvas's corner. @param {MouseEvent} event */
  pointerAt(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return new Vector2(event.clientX - left, event.clientY - top);
  }

  /** A point's place on the canvas in CSS pixels, unless it is behind the camera. @param {THREE.Vector3} point */
  toScreen(point) {
    const { x, y, z } = point.clone().project(this.camera);
    if (Math.abs(z) > 1) return undefined;
    return new Vector2((1 + x) * this.canvas.clientWidth, (1 - y) * this.canvas.clientHeight).divideScalar(2);
  }

  /** The point under the pointer that is as deep in the view as `other`. @param {THREE.Vector3} other @param {MouseEvent} event */
  pointAtDepthOf(other, event) {
    const { x, y } = this.pointerAt(event);
    const depth = other.clone().project(this.camera).z;
    return new Vector3((2 * x) / this.canvas.clientWidth - 1, 1 - (2 * y) / this.canvas.clientHeight, depth).unproject(
      this.camera,
    );
  }

  /** @param {Frame} frame */
  #show(frame) {
    const isNew = this.figures.length !== frame.variants;
    if (isNew) {
      this.figures.forEach((figure) => figure.discard());
      this.figures = Array.from({ length: frame.variants }, () => new Figure(this.#app));
      this.#scene.add(...this.figures);
      this.paint(this.#weights);
    }
    this.figures.forEach((figure, variant) => figure.pose(frame, variant));
    if (isNew && frame.variants > 1) {
      const gap = this.figures[0].bounds().getSize(new Vector3()).x / 2 + 0.06;
      this.figures.forEach((figure, side) => (figure.position.x = side ? gap : -gap));
    }
    const [first] = this.figures;
    const step = first.rootPosition().sub(first.position).sub(this.#floor.position).setY(0);
    this.#floor.position.add(step);
    // The camera does not follow while a handle is pinned, because IK moves the root and the view would slide under
    // the pointer.
    if (this.#app.display.follow && this.#app.inputs.goals.size === 0) {
      [this.camera.position, this.#controls.target].forEach((point) => point.add(step));
    }
    if (isNew) this.resetCamera();
    this.redraw();
  }

  /** @param {number} width @param {number} height */
  #draw(width, height) {
    this.figures.forEach((figure) => figure.dress());
    this.#key.target.position.copy(this.#floor.position).setY(0.5);
    this.#key.position.copy(this.#key.target.position).addScaledVector(TO_KEY_LIGHT, 4);
    this.camera.aspect = width / height;
    this.camera.updateProjectionMatrix();
    this.#picture.setSize(width, height);
    this.#renderer.setRenderTarget(this.#picture);
    this.#renderer.render(this.#scene, this.camera);
  }
}
