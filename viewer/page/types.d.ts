// The messages of the server; see ../src/session. Lengths are in the file's units.

type Triple = [number, number, number];

interface Greeting {
  files: string[];
  extensions: string[];
  formats: string[];
  motion: string | null;
  face: string | null;
  startsRaw: boolean;
  ik: string | null;
  skin: string | null;
}
interface Joint {
  name: string;
  node: number;
  parent: number | null;
  tip: boolean;
}
interface Clip {
  name: string;
  start: number;
  /** The frame that playback starts at, which is 1 after a calibration pose. */
  first: number;
  frames: number;
  step: number;
}
interface Control {
  name: string;
  group: string;
  range: [number, number];
}
interface Combo {
  name: string;
  targets: [number, number][];
  floater: boolean;
}
interface IkSettings {
  method: string;
  damping: number;
  collide: boolean;
}
type Side = "Left" | "Right";
interface Landmarks {
  points: Triple[];
  side: Side;
}
interface Sighting {
  hand: number;
  /** Seconds into a take. */
  time: number;
  landmarks: Landmarks;
}
interface Difference {
  kind: string;
  joint: number | null;
  text: string;
}

interface MeshLayout {
  vertices: number;
  triangles: number;
  /** Each material in turn, with its number of triangles. */
  groups: [number | null, number][];
  copies: number;
  painted: boolean;
  coloured: boolean;
}
interface Quality {
  foot_slide: number;
  penetration: number;
  largest_jump: number;
}
interface FrameQuality {
  planted: [boolean, boolean];
  penetration: number;
}
/** Pairs of a node of the character and the motion's that it follows. */
type JointMap = [number, number | null][];
interface Review {
  /** The names of the character's nodes, and of the motion's. */
  nodes: [string[], string[]];
  /** The user's corrections, and the matching that came of them. */
  map: JointMap;
  pairs: JointMap;
  failure?: string;
  /** The time in the motion at which the clip starts. */
  start?: number;
  notes?: string[];
  /** Before and after the clean-up. */
  quality?: [Quality, Quality] | null;
  frames?: [FrameQuality[], FrameQuality[]] | null;
  metresPerUnit?: number | null;
}
interface Finding {
  shape: string;
  exists: boolean;
  score: number;
  sliders: Record<string, number>;
  centre: Triple;
  seen_from: Triple;
  /** Each after its mesh. */
  vertices: [number, number][];
}

interface Character {
  name: string;
  warnings: string[];
  joints: Joint[];
  root: number | null;
  /** The file's own. A mesh as it is drawn has more, along hard edges. */
  vertices: number;
  meshes: MeshLayout[];
  shapes: string[];
  correctives: { name: string; nodes: number[] }[];
  outputs: string[];
  review: Review | null;
  face: { played: number; leftOver: string[]; notes: string[] } | null;
  clips: Clip[];
  controls: Control[];
  combos: Combo[];
  mode: string;
  handles: number[];
  hands: Side[];
  /** Where a handle sits in each joint's frame. */
  offsets: Triple[];
  ik: IkSettings;
  spheres: number;
  skin: string | null;
  /** The iterations of delta mush. */
  mush: number;
  /** Each mesh's triangles and paints. */
  payload: ArrayBuffer;
  payloadAt: number;
}

interface Frame {
  toStage: number[];
  /** Milliseconds by stage. */
  times: Record<string, number>;
  status: "reached" | "short" | "overlapping";
  residual: number;
  settled: boolean;
  controls: number[];
  shapes: [string, number][];
  correctives: number[];
  outputs: number[];
  /** Where a drag has got to. */
  solved: object | null;
  /** The clip that was asked for. */
  clip: number | null;
  spheres: number;
  contacts: [number, number][];
  variants: number;
  payload: ArrayBuffer;
  payloadAt: number;
}

/** A file that can be opened: one of the server's, or the one of that name among `files`. */
interface Source {
  name: string;
  isGiven: boolean;
  files: Map<string, File>;
}
/** What a character plays. */
interface Takes {
  motion?: Source;
  motionClip?: number;
  /** A joint map, and the number of its entries if it was made in the page. */
  map?: { file: File; corrections?: number };
  face?: Source;
}
/** Colours for the numbers of all the meshes' vertices, or for their stretch from these points. */
interface Paint {
  ramp: number[][];
  values?: Float32Array;
  rest?: Float32Array;
}
type Switch = "mesh" | "clay" | "wireframe" | "skeleton" | "axes" | "follow";
