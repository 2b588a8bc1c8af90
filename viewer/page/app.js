// The state of the page. All of the pose lives here, so a new connection picks up where the last one ended.

import { Connection, ConnectionLost } from "./connection.js";
import { attempt, dismiss, notify, report } from "./dom.js";
import { layoutOf, poseRequest, startingInputs } from "./inputs.js";
import { isSame, readFile } from "./sources.js";

const UPLOAD_CHUNK = 4 << 20;

/** @typedef {ReturnType<App["keptPose"]>} KeptPose */
/** @typedef {"link" | "greeting" | "sources" | "character" | "inputs" | "frame" | "selection" | "display"} Topic */

/** @type {Character} */
const NOTHING = {
  name: "",
  warnings: [],
  joints: [],
  root: null,
  vertices: 0,
  meshes: [],
  clips: [],
  controls: [],
  combos: [],
  shapes: [],
  correctives: [],
  outputs: [],
  review: null,
  face: null,
  mode: "Exact",
  handles: [],
  hands: [],
  offsets: [],
  ik: { method: "Constrained", damping: 0.01, collide: false },
  spheres: 0,
  skin: null,
  mush: 0,
  payload: new ArrayBuffer(0),
  payloadAt: 0,
};

export class App {
  /** @type {Greeting} */
  greeting = {
    files: [],
    extensions: [],
    formats: [],
    ik: null,
    skin: null,
    motion: null,
    face: null,
    startsRaw: false,
  };
  /** @type {import("./connection.js").Link} */
  link = "lost";
  /** The files that the server was started with, as text to compare. */
  started = "";
  /** The list of files. @type {Source[]} */
  sources = [];
  /** @type {Source | undefined} */
  source;
  /** @type {Takes} */
  takes = {};
  isMapSaved = true;
  character = NOTHING;
  /** The skeleton whose motion the character follows. @type {Character | undefined} */
  motion;
  /** Whether the character is the one that was open before, read again. */
  isSameFile = false;
  inputs = startingInputs(NOTHING);
  /** `undefined` for a clip that has just been opened. @type {boolean | undefined} */
  isPlaying;
  /** @type {Frame | undefined} */
  frame;
  /** The frames of the figures that stand beside a retargeted character. @type {{motion?: Frame, twin?: Frame}} */
  beside = {};
  /** @type {number | null} */
  selected = null;
  /** @type {number | null} */
  hovered = null;
  /** The joints that the last comparison found to differ. @type {Set<number | null>} */
  differing = new Set();
  display = {
    mesh: true,
    wireframe: false,
    skeleton: true,
    axes: false,
    clay: false,
    follow: true,
    colour: "none",
    shape: "",
    panel: "pose",
  };

  #events = new EventTarget();
  #connection = new Connection((link) => this.#relink(link).catch(report));
  #turn = Promise.resolve();
  #frameWanted = false;
  /** Where IK had got to, until the server has been told. @type {object | null | undefined} */
  #solved;
  /** Whether the server's end of this connection has the character open. */
  #isOpen = false;

  /** @param {Topic[]} topics @param {() => void} listener */
  on(topics, listener) {
    topics.forEach((topic) => this.#events.addEventListener(topic, listener));
  }

  /** @param {Topic} topic */
  emit(topic) {
    this.#events.dispatchEvent(new Event(topic));
  }

  /** @param {object} header @param {Uint8Array} [payload] */
  ask(header, payload) {
    return this.#connection.ask(header, payload);
  }

  /**
   * Runs `task` once those before it are done, so that no frame is read with another character's layout.
   * @template T
   * @param {() => Promise<T>} task
   */
  inTurn(task) {
    const done = this.#turn.then(task);
    this.#turn = done.then(
      () => {},
      () => {},
    );
    return done;
  }

  get clip() {
    return this.inputs.clip === null ? undefined : this.character.clips[this.inputs.clip];
  }

  /** Whether the clip is the motion's: cleaned or, after that, raw. */
  get isRetargeted() {
    const { review } = this.character;
    return Boolean(review && !review.failure && (this.inputs.clip ?? Infinity) < (review.frames ? 2 : 1));
  }

  /** @param {number} joint */
  jointName(joint) {
    return this.character.joints[joint].name || `joint ${joint}`;
  }

  /** Adds a file to the list, in place of any of its name. @param {Source} source */
  list(source) {
    const known = this.sources.findIndex((own) => isSame(own, source));
    this.sources[known < 0 ? this.sources.length : known] = source;
    this.emit("sources");
  }

  /** Uploads the files of each role, and returns how a request names each. @param {Record<string, Source | undefined>} roles */
  async upload(roles) {
    // Read in full first, so that a file that has gone leaves no half upload behind.
    const reads = Object.entries(roles).flatMap(([role, source]) =>
      [...(source?.files ?? [])].map(async ([name, file]) => ({ role, name, bytes: await readFile(file) })),
    );
    for (const { role, name, bytes } of await Promise.all(reads)) {
      for (let at = 0; at === 0 || at < bytes.length; at += UPLOAD_CHUNK) {
        await this.ask({ type: "upload", role, name }, bytes.subarray(at, at + UPLOAD_CHUNK));
      }
    }
    return Object.values(roles).map((source) => source && { [source.isGiven ? "given" : "uploaded"]: source.name });
  }

  /**
   * Opens a character with its takes. If that fails, nothing changes. The file that is open keeps its pose.
   * @param {Source} source @param {Takes} takes @param {KeptPose} [pose]
   */
  open(source, takes, pose) {
    return this.inTurn(async () => {
      const { motionClip, map } = takes;
      const isDropped = !this.isMapSaved && map?.corrections === undefined;
      if (isDropped && !confirm("Your corrections to the joint map are not saved. Discard them?")) return;
      const mapSource = map && { name: map.file.name, isGiven: false, files: new Map([[map.file.name, map.file]]) };
      const [character, motion, face] = await this.upload({
        character: source,
        motion: takes.motion,
        face: takes.face,
        map: mapSource,
      });
      const opened = await this.ask({ type: "open", character, motion, motionClip, face });
      this.motion = motion && (await this.ask({ type: "describeMotion" }));
      if (map !== this.takes.map) this.isMapSaved = !map?.corrections;
      this.#adopt(source, takes, opened, pose ?? (isSame(source, this.source) ? this.keptPose() : undefined));
    });
  }

  /** Plays other takes on the open character, and says whether that worked. @param {Takes} changes */
  async perform(changes) {
    const { source } = this;
    const close = notify("Working…", "busy");
    const reopen = async () => source && (await this.open(source, { ...this.takes, ...changes }), true);
    return attempt("takes", reopen).finally(close);
  }

  /** Empties the page if the server no longer has its character. */
  close() {
    if (!this.#isOpen && this.source) this.#adopt(undefined, {}, NOTHING);
  }

  /** What a character needs to take the present pose again. */
  keptPose() {
    const { inputs, selected, isPlaying, frame } = this;
    return { layout: layoutOf(this.character), inputs, selected, isPlaying, solved: this.#solved ?? frame?.solved };
  }

  /** Changes the inputs. One frame is in flight at most; changes made meanwhile all go into the next. */
  change(/** @type {(inputs: App["inputs"]) => unknown} */ edit = () => {}) {
    edit(this.inputs);
    this.emit("inputs");
    if (this.#frameWanted || !this.#isOpen) return;
    this.#frameWanted = true;
    const next = this.inTurn(async () => {
      this.#frameWanted = false;
      if (!this.#isOpen) return;
      if (!(await this.fetchFrame()).settled) this.change();
      dismiss("frame");
    });
    next.catch((error) => error instanceof ConnectionLost || report(error, "frame"));
  }

  /** The request for the frame that the inputs describe. */
  poseRequest() {
    return poseRequest(this.inputs);
  }

  /** Fetches a frame at once, so the caller must run inside `inTurn`. @returns {Promise<Frame>} */
  async fetchFrame() {
    const [request, { review, clips }] = [this.poseRequest(), this.character];
    const isBeside = this.isRetargeted && this.inputs.beside && request.skins.length === 1;
    const source = () => {
      const time = request.time - clips[0].start + (review?.start ?? 0);
      return { ...poseRequest(startingInputs(NOTHING)), figure: "motion", clip: this.takes.motionClip ?? 0, time };
    };
    const [frame, motion, twin] = await Promise.all([
      this.ask({ ...request, solved: this.#solved }),
      isBeside ? this.ask(source()) : undefined,
      isBeside && review?.frames ? this.ask({ ...request, figure: "twin", clip: request.clip ? 0 : 1 }) : undefined,
    ]);
    [this.frame, this.beside, this.#solved] = [{ ...frame, clip: request.clip }, { motion, twin }, undefined];
    this.emit("frame");
    return frame;
  }

  /** @param {number | null} joint */
  select(joint) {
    this.selected = joint;
    this.emit("selection");
  }

  /** @param {number | null} joint */
  hover(joint) {
    if (joint === this.hovered) return;
    this.hovered = joint;
    this.emit("selection");
  }

  /** @param {Partial<App["display"]>} changes */
  show(changes) {
    Object.assign(this.display, changes);
    this.emit("display");
  }

  /** @param {Switch} what */
  toggle(what) {
    this.show({ [what]: !this.display[what] });
  }

  /** Shows a shape's reach, or stops showing it. @param {string} shape */
  showShape(shape) {
    const isShown = this.display.colour === "shape" && this.display.shape === shape;
    if (this.character.shapes.includes(shape)) this.show({ colour: isShown ? "none" : "shape", shape });
  }

  resetPose() {
    this.change(({ goals, twists, turns, controls, hands }) =>
      [goals, twists, turns, controls, hands].forEach((edits) => edits.clear()),
    );
  }

  /** @param {Source | undefined} source @param {Takes} takes @param {Character} character @param {KeptPose} [pose] */
  #adopt(source, takes, character, pose) {
    const [layout, fresh] = [layoutOf(character), startingInputs(character)];
    fresh.ik.method = this.greeting.ik ?? character.ik.method;
    fresh.skin = character.skin && this.greeting.skin;
    if (this.greeting.startsRaw && character.review?.frames) fresh.clip = 1;
    // The file may have been edited meanwhile, and then the pose may no longer fit it.
    const kept = pose?.layout.rig === layout.rig ? pose : undefined;
    const isSameClip = kept?.layout.clips === layout.clips;
    const inputs = { ...(kept?.inputs ?? fresh), ...(isSameClip ? {} : { clip: fresh.clip, time: fresh.time }) };
    Object.assign(this, { source, takes, character, inputs, frame: undefined, hovered: null, differing: new Set() });
    [this.isSameFile, this.selected] = [Boolean(kept), kept?.selected ?? null];
    [this.isPlaying, this.#solved] = isSameClip ? [kept.isPlaying, kept.solved] : [];
    this.#isOpen = Boolean(source);
    this.emit("character");
    this.emit("selection");
    this.change();
  }

  /** @param {import("./connection.js").Link} link */
  async #relink(link) {
    [this.link, this.#isOpen] = [link, false];
    this.emit("link");
    if (link !== "connected") return;
    this.greeting = await this.inTurn(() => this.ask({ type: "greet" }));
    this.emit("greeting");
  }
}
