// MediaPipe's hand tracker, loaded on demand from our own server. All that knows its conventions is here.

import { make } from "./dom.js";

const FOLDER = "/@mediapipe/hands/";
/** With less confidence the previous frame's side is kept, because a wrong one would bend the fingers backwards. */
const MIN_SIDE_CONFIDENCE = 0.8;

/** @returns {Promise<(picture: HTMLVideoElement) => Promise<Landmarks | undefined>>} */
export async function loadTracker() {
  // The script is fetched first, because a script element could not say why it failed.
  const response = await fetch(`${FOLDER}hands.js`);
  if (!response.ok) throw new Error(await response.text());
  await new Promise((onload, onerror) => document.head.append(make("script", { src: response.url, onload, onerror })));

  const model = new /** @type {any} */ (window).Hands({ locateFile: (/** @type {string} */ name) => FOLDER + name });
  // The GPU is busy with the character, and without one the model is several times slower there.
  model.setOptions({ maxNumHands: 1, modelComplexity: 1, useCpuInference: true });
  /** @type {Landmarks | undefined} */
  let found;
  model.onResults((/** @type {any} */ { multiHandWorldLandmarks, multiHandedness }) => {
    /** @type {{x: number, y: number, z: number}[] | undefined} */
    const points = multiHandWorldLandmarks?.[0];
    if (!points) return void (found = undefined);
    // It takes every picture for a mirrored one, and has y down and z away from the camera.
    const { label, score } = multiHandedness[0];
    const side = found && score < MIN_SIDE_CONFIDENCE ? found.side : label === "Left" ? "Right" : "Left";
    found = { side, points: points.map(({ x, y, z }) => [x, -y, -z]) };
  });
  await model.initialize();
  return async (image) => {
    await model.send({ image });
    return found;
  };
}
