// The messages of the server; see ../src/session. Lengths are in the file's units.

type Triple = [number, number, number];

interface Greeting {
  files: string[];
  extensions: string[];
  ffmpeg: boolean;
  ik: string | null;
  skin: string | null;
}
interface Joint {
  name: string;
  parent: number | null;
  tip: boolean;
}
interface Clip {
  name: string;
  start: number;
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

interface Character {
  name: string;
  warnings: string[];
  joints: Joint[];
  root: number | null;
  /** The file's own. A mesh as it is drawn has more, along hard edges. */
  vertices: number;
  meshes: { vertices: number; triangles: number }[];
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
  /** Each mesh's triangles. */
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
  spheres: number;
  contacts: [number, number][];
  variants: number;
  payload: ArrayBuffer;
  payloadAt: number;
}

/** A character that can be opened: one of the server's, or `main` among `files`. */
interface Source {
  name: string;
  given?: number;
  main?: string;
  files: Map<string, File>;
}
