// The webcam, the hand that it drives, and takes.

import { ConnectionLost } from "../connection.js";
import { attempt, button, byId, dismiss, report } from "../dom.js";
import { loadTracker } from "../tracker.js";
import { download } from "./export.js";

const MAX_TAKE_SECONDS = 600;
/** Across a longer gap a take holds its pose; see ../../src/session/take.rs. */
const MAX_BLEND_SECONDS = 0.5;
/** Landmarks wait this long for the server's filter. More leaves gaps in a take while the server is busy. */
const MAX_WAIT_MS = 200;
/** @type {Record<string, string>} */
const CAMERA_FAULTS = {
  NotAllowedError: "The camera was refused. Allow it for this page in the browser's settings, and try again.",
  NotFoundError: "No camera was found.",
  NotReadableError: "The camera cannot be read. Another program may be using it.",
};

const seconds = () => performance.now() / 1000;

/** @param {import("../app.js").App} app */
export function mountHand(app) {
  const video = byId("camera", HTMLVideoElement);
  /** @type {ReturnType<typeof loadTracker> | undefined} */
  let tracker;
  /** Set from the press of the button until the camera is off again. @type {{stream?: MediaStream} | undefined} */
  let run;
  /** It belongs to no character, so it is kept when another is opened. @type {Omit<Sighting, "hand">[] | undefined} */
  let take;
  let isSaved = true;
  /** The seconds of the take in which its pose is held. */
  let held = 0;
  let isSteadying = false;
  /** When the take began, while it is recorded. @type {number | undefined} */
  let recordingSince;
  /** The model takes one picture at a time, even from a run that has just been stopped. */
  let looking = Promise.resolve();

  function show(/** @type {string} */ state = byId("tracking").textContent) {
    const hasHands = app.character.hands.length > 0;
    byId("no-hands").hidden = hasHands;
    byId("tracking").textContent = state;
    video.hidden = !run?.stream;
    Object.assign(button("webcam"), { disabled: !hasHands, textContent: run ? "Turn webcam off" : "Enable webcam" });
    const isRecording = recordingSince !== undefined;
    Object.assign(button("record"), { disabled: !run?.stream, textContent: isRecording ? "Stop" : "Record" });
    button("save-take").disabled = isRecording || !take?.length || !hasHands;
    const length = take?.length ? `${take.at(-1)?.time.toFixed(1)} s` : "Empty: no hand was seen";
    byId("take").textContent = take ? length : "";
    byId("held").textContent = held ? `For ${held.toFixed(1)} s of it no hand was seen, and the pose is held.` : "";
  }

  function stop() {
    run?.stream?.getTracks().forEach((track) => track.stop());
    run = recordingSince = undefined;
    show("");
  }

  /** A hand drives the character's hand of its side, or else its only one. @param {Landmarks} landmarks */
  const handOf = ({ side }) => Math.max(app.character.hands.indexOf(side), 0);

  /** While the server is away or busy, tracking goes on without its filter. @param {Landmarks} landmarks @param {number} time */
  async function steadied(landmarks, time) {
    if (isSteadying) return landmarks;
    isSteadying = true;
    const answer = app
      .inTurn(() => app.ask({ type: "steady", landmarks, time }))
      .catch((error) => (error instanceof ConnectionLost ? undefined : Promise.reject(error)))
      .finally(() => (isSteadying = false));
    const reply = await Promise.race([answer, new Promise((resolve) => setTimeout(resolve, MAX_WAIT_MS))]);
    return reply?.landmarks ?? landmarks;
  }

  /** @param {Landmarks} seen @param {number} time */
  async function follow(seen, time) {
    const landmarks = await steadied(seen, time);
    const hand = handOf(seen);
    if (app.character.hands.length) app.change(({ hands }) => hands.set(hand, { hand, time: 0, landmarks }));
    if (recordingSince === undefined || time < recordingSince) return;
    if (time - recordingSince > MAX_TAKE_SECONDS) return void (recordingSince = undefined);
    const gap = time - recordingSince - (take?.at(-1)?.time ?? 0);
    if (gap > MAX_BLEND_SECONDS) held += gap;
    take?.push({ time: time - recordingSince, landmarks });
    isSaved = false;
  }

  async function watch(/** @type {NonNullable<typeof run>} */ own) {
    show("Waiting for the camera…");
    const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 640, height: 480 } }).catch((error) => {
      throw new Error(CAMERA_FAULTS[error.name] ?? `The camera cannot be started: ${error.message}`);
    });
    if (run !== own) return stream.getTracks().forEach((track) => track.stop());
    video.srcObject = own.stream = stream;
    show("Loading the hand tracker…");
    tracker ??= loadTracker().catch((error) => {
      tracker = undefined;
      throw error;
    });
    const [track] = await Promise.all([tracker, video.play()]);
    while (run === own) {
      if (!stream.active) throw new Error("The camera was disconnected.");
      const time = seconds();
      const seen = await track(video);
      const took = seconds() - time;
      if (run !== own) return;
      if (seen) await follow(seen, time).catch((error) => report(error, "hand"));
      if (run === own)
        show(seen ? `Tracking a ${seen.side.toLowerCase()} hand.` : "No hand in view: the pose is held.");
      // The model runs on this thread, so wait as long as it took, and at least one frame, to let drawing and input
      // run.
      await new Promise((resolve) => setTimeout(() => requestAnimationFrame(resolve), 1000 * Math.min(took, 0.1)));
    }
  }

  button("webcam").onclick = () => {
    if (run) return stop();
    const own = (run = {});
    dismiss("hand");
    show();
    looking = looking
      .then(() => watch(own))
      .catch((error) => {
        if (run !== own) return;
        stop();
        report(error, "hand");
      });
  };
  button("record").onclick = ({ detail }) => {
    // The second click of a double-click would undo the first.
    if (detail > 1) return;
    if (recordingSince !== undefined) recordingSince = undefined;
    else if (isSaved || confirm("The last take is not saved. Record over it?")) {
      [take, isSaved, held, recordingSince] = [[], true, 0, seconds()];
    }
    show();
  };
  async function save() {
    const sightings = take?.map((sighting) => ({ ...sighting, hand: handOf(sighting.landmarks) }));
    download(
      app,
      await app.ask({ type: "saveTake" }, new TextEncoder().encode(JSON.stringify(sightings, shortened))),
      ".bvh",
    );
    isSaved = true;
  }
  button("save-take").onclick = () => attempt("hand", () => app.inTurn(save));
  addEventListener("beforeunload", (event) => isSaved || event.preventDefault());

  app.on(["character"], () => {
    if (app.character.hands.length) show();
    else stop();
  });
  show();
}

/** Rounds numbers, so that the longest take fits in one message. @param {string} _ @param {unknown} value */
const shortened = (_, value) => (typeof value === "number" ? Number(value.toFixed(5)) : value);
