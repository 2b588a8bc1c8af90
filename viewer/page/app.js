// The state of the page. All of the pose lives here, so a new connection picks up where the last one ended.

import { Connection, ConnectionLost } from "./connection.js";
import { report } from "./dom.js";

const UPLOAD_CHUNK = 4 << 20;

/** @typedef {"link" | "character" | "inputs" | "frame" | "selection" | "display"} Topic */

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

/** @param {Character} character */
function startingInputs({ clips, ik, mode, handles }) {
  return {
    /** @type {number | null} */
    clip: clips.length ? 0 : null,
    time: clips[0]?.start ?? 0,
    handles: new Set(handles),
    /** The handles that have been dragged. @type {Map<number, Triple>} */
    goals: new Map(),
    /** @type {Map<number, number>} */
    twists: new Map(),
    /** @type {Map<number, number>} */
    controls: new Map(),
    /** By the index of the character's hand. @type {Map<number, Sighting>} */
    hands: new Map(),
    ik: { ...ik },
    /** `null` for the file's own method. @type {string | null} */
    skin: null,
    /** Iterations; `null` for the file's own. @type {number | null} */
    mush: null,
    mode,
    spheres: false,
  };
}

export class App {
  /** @type {Greeting} */
  greeting = { files: [], extensions: [], ffmpeg: false, ik: null, skin: null };
  connected = false;
  /** @type {Source | undefined} */
  source;
  character = NOTHING;
  inputs = startingInputs(NOTHING);
  /** @type {Frame | undefined} */
  frame;
  /** @type {number | null} */
  selected = null;
  /** @type {number | null} */
  hovered = null;
  /** The joints that the last comparison found to differ. @type {Set<number | null>} */
  differing = new Set();
  display = { mesh: true, wireframe: false, skeleton: true, axes: false, weights: false, follow: true };

  #events = new EventTarget();
  #connection = new Connection((connected) => this.#link(connected).catch(report));
  #turn = Promise.resolve();
  #frameWanted = false;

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

  /** @param {number} joint */
  jointName(joint) {
    return this.character.joints[joint].name || `joint ${joint}`;
  }

  /** Uploads what `source` needs, and asks the server to act on it. @param {string} type @param {Source} source */
  async send(type, source) {
    // Read in full first, so that a file that has gone leaves no half upload behind.
    const read = async (/** @type {[string, File]} */ [name, file]) => ({
      name,
      bytes: new Uint8Array(await file.arrayBuffer()),
    });
    for (const { name, bytes } of await Promise.all([...source.files].map(read))) {
      for (let at = 0; at === 0 || at < bytes.length; at += UPLOAD_CHUNK) {
        await this.ask({ type: "upload", name }, bytes.subarray(at, at + UPLOAD_CHUNK));
      }
    }
    return this.ask({ type, given: source.given, uploaded: source.main });
  }

  /** Opens a character. If that fails, nothing changes. @param {Source} source */
  open(source) {
    return this.inTurn(async () => this.#adopt(source, await this.send("open", source)));
  }

  /** Changes the inputs. One frame is in flight at most; changes made meanwhile all go into the next. */
  change(/** @type {(inputs: App["inputs"]) => unknown} */ edit = () => {}) {
    edit(this.inputs);
    this.emit("inputs");
    if (this.#frameWanted || !this.source) return;
    this.#frameWanted = true;
    const next = this.inTurn(() => {
      this.#frameWanted = false;
      return this.fetchFrame();
    });
    next.then(
      ({ settled }) => settled || this.change(),
      (error) => error instanceof ConnectionLost || report(error),
    );
  }

  /** The request for the frame that the inputs describe. */
  poseRequest() {
    const { clip, time, goals, twists, controls, hands, ik, skin, mush, mode, spheres } = this.inputs;
    const skins = skin === "Both" ? ["Linear", "DualQuaternion"] : [skin];
    const lists = { goals: [...goals], twists: [...twists], controls: [...controls], hands: [...hands.values()] };
    return { type: "pose", clip, time, ik, skins, mush, mode, spheres, ...lists };
  }

  /** Fetches a frame at once, so the caller must run inside `inTurn`. @returns {Promise<Frame>} */
  async fetchFrame() {
    const frame = (this.frame = await this.ask(this.poseRequest()));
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

  /** @param {keyof App["display"]} what */
  toggle(what) {
    this.display[what] = !this.display[what];
    this.emit("display");
  }

  resetPose() {
    this.change(({ goals, twists, controls, hands }) =>
      [goals, twists, controls, hands].forEach((edits) => edits.clear()),
    );
  }

  /** @param {Source} source @param {Character} character */
  #adopt(source, character) {
    Object.assign(this, { source, character, frame: undefined, selected: null, hovered: null, differing: new Set() });
    this.inputs = startingInputs(character);
    this.inputs.ik.method = this.greeting.ik ?? character.ik.method;
    this.inputs.skin = character.skin && this.greeting.skin;
    this.emit("character");
    this.change();
  }

  /** @param {boolean} connected */
  async #link(connected) {
    this.connected = connected;
    if (connected) this.greeting = await this.inTurn(() => this.ask({ type: "greet" }));
    this.emit("link");
    const source = this.source;
    if (!connected || !source) return;
    await this.inTurn(async () => {
      if (source !== this.source) return;
      const character = await this.send("open", source);
      // The file may have been edited meanwhile, and then the pose no longer fits it.
      if (JSON.stringify(character) === JSON.stringify(this.character)) this.change();
      else this.#adopt(source, character);
    });
  }
}
