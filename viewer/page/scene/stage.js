// The studio: camera, lights and floor. The server scales every character to about one unit, with +Y up.

import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { attempt, byId, dismiss } from "../dom.js";
import { shortName } from "../sources.js";
import { Figure } from "./figure.js";
import { discardMaterials, loadMaterials } from "./materials.js";

const { Vector2, Vector3 } = THREE;
const BACKDROP = new THREE.Color(0x181b22);
const TO_KEY_LIGHT = new Vector3(-0.4, 0.74, 0.54);
const TO_EYE = new Vector3(0.3, 0.17, 0.94);
/** The camera follows a root that rises or sinks by more than this. Less makes the view bob with every step. */
const HEIGHT_SLACK = 0.1;
/** Figures side by side are at least this far apart. */
const MIN_SPACING = 0.8;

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
  /** The character first, and then any that stand beside it. @type {Figure[]} */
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
  /** @type {Paint | undefined} */
  #paint;
  /** @type {THREE.Material[]} */
  #materials = [];
  /** The height of the root that the camera is set for. */
  #height = 0;
  #spacing = MIN_SPACING;
  /** What the camera was framed for: the number of figures, and their motion. @type {string | undefined} */
  #framed;
  /** The camera's place and target before a reload. */
  #recalled;
  #drawWanted = false;
  #app;

  /** @param {import("../app.js").App} app @param {number[][]} [recalled] */
  constructor(app, recalled) {
    this.#app = app;
    this.#recalled = recalled;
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
    app.on(["character"], () => this.#clear());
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

  /** Colours the character by numbers, or stops. @param {Paint} [paint] */
  paint(paint) {
    this.#paint = paint;
    this.#own().forEach((figure) => figure.paint(paint));
    this.redraw();
  }

  /** The camera's place and its target. */
  get viewpoint() {
    return [this.camera.position, this.#controls.target].map((point) => point.toArray());
  }

  /** Shows a sphere of the file's world from a direction. @param {Triple} centre @param {Triple} from @param {number} radius */
  lookAt(centre, from, radius) {
    const distance = radius / Math.tan(THREE.MathUtils.degToRad(this.camera.fov / 2));
    const eye = new Vector3(...from).setLength(distance).add(new Vector3(...centre));
    this.camera.position.copy(this.figures[0].toWorld(eye));
    this.#controls.target.copy(this.figures[0].toWorld(new Vector3(...centre)));
    this.#controls.update();
  }

  resetCamera() {
    if (this.figures.length === 0) return;
    this.#height = this.figures[0].rootPosition().y;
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

  /** The figures that show the character, and not its motion's skeleton. */
  #own() {
    return this.figures.filter(({ character }) => character === this.#app.character);
  }

  /** Makes way for the character that has just been opened, and fetches its materials before its first frame. */
  #clear() {
    const app = this.#app;
    this.figures.splice(0).forEach((figure) => figure.discard());
    discardMaterials(this.#materials.splice(0));
    if (!app.isSameFile) this.#framed = this.#recalled = undefined;
    this.redraw();
    const { character } = app;
    const fetchMaterials = async () => {
      if (character !== app.character) return;
      const { payload, payloadAt } = await app.ask({ type: "materials" });
      this.#materials = await loadMaterials(payload.slice(payloadAt)).catch(({ message }) => {
        throw new Error(`${character.name}: its materials cannot be shown: ${message}`);
      });
    };
    dismiss("materials");
    if (character.meshes.some(({ painted }) => painted)) attempt("materials", () => app.inTurn(fetchMaterials));
  }

  /** The figures that a frame has, each with its place in the row. @param {Frame} frame */
  #cast(frame) {
    const { character, motion, beside } = this.#app;
    const own = { character, frame, variant: 0, isPosed: true };
    if (frame.variants > 1) {
      return ["Linear blending", "Dual quaternions"].map((caption, variant) => ({
        ...own,
        variant,
        caption,
        place: variant,
      }));
    }
    const clip = frame.clip ?? 0;
    const cast = [
      { ...own, caption: beside.motion ? character.clips[clip].name : "", place: beside.twin ? 2 - clip : 1 },
    ];
    if (beside.twin) {
      const [twin, caption] = [{ ...beside.twin, toStage: frame.toStage }, character.clips[1 - clip].name];
      cast.push({ ...own, frame: twin, isPosed: false, caption, place: 1 + clip });
    }
    if (beside.motion && motion) {
      cast.push({
        character: motion,
        frame: beside.motion,
        variant: 0,
        isPosed: false,
        caption: shortName(motion.name),
        place: 0,
      });
    }
    return cast;
  }

  /** @param {Frame} frame */
  #show(frame) {
    const cast = this.#cast(frame);
    const isNew =
      String(cast.map(({ caption }) => caption)) !== String(this.figures.map(({ caption }) => caption)) ||
      this.figures.length === 0;
    if (isNew) {
      this.figures.forEach((figure) => figure.discard());
      this.figures = cast.map(({ character, caption, isPosed }) =>
        Object.assign(new Figure(this.#app, character), { caption, isPosed }),
      );
      this.#own().forEach(({ surfaces }) => surfaces.forEach((surface) => surface.clothe(this.#materials)));
      this.#scene.add(...this.figures);
    }
    cast.forEach(({ frame, variant }, index) => this.figures[index].pose(frame, variant));
    if (isNew || this.#paint?.rest) this.paint(this.#paint);
    const [first] = this.figures;
    if (isNew && cast.length > 1) this.#spacing = Math.max(first.bounds().getSize(new Vector3()).x + 0.12, MIN_SPACING);
    const root = first.rootPosition().sub(first.position);
    this.figures.forEach((figure, index) => {
      figure.position.set((cast[index].place - (cast.length - 1) / 2) * (cast.length > 1 ? this.#spacing : 0), 0, 0);
      // The motion's skeleton has other proportions, and would fall behind.
      if (figure.character !== first.character)
        figure.position.add(root.clone().sub(figure.rootPosition().sub(figure.position)).setY(0));
    });
    this.#follow(root, `${cast.length} ${this.#app.takes.motion?.name}`);
    this.redraw();
  }

  /** Frames the figures if they are not those of `framed`, and otherwise moves with them. @param {THREE.Vector3} root @param {string} framed */
  #follow(root, framed) {
    const step = root.clone().sub(this.#floor.position).setY(0);
    this.#floor.position.add(step);
    if (this.#recalled) {
      [this.camera.position, this.#controls.target].forEach((point, index) =>
        point.fromArray(this.#recalled?.[index] ?? []),
      );
      [this.#height, this.#recalled] = [root.y, undefined];
      this.#controls.update();
    } else if (framed !== this.#framed) {
      this.resetCamera();
    } else if (this.#app.display.follow && this.#app.inputs.goals.size === 0) {
      // The camera does not follow while a handle is pinned, because IK moves the root and the view would slide under
      // the pointer.
      step.y = THREE.MathUtils.clamp(this.#height, root.y - HEIGHT_SLACK, root.y + HEIGHT_SLACK) - this.#height;
      this.#height += step.y;
      [this.camera.position, this.#controls.target].forEach((point) => point.add(step));
    }
    this.#framed = framed;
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
