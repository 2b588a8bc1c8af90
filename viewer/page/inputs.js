// All that a frame depends on. It is plain data, so that it outlives a connection and a reload.

/** @typedef {ReturnType<typeof startingInputs>} Inputs */

/** @param {Character} character */
export function startingInputs({ clips, ik, mode, handles }) {
  return {
    /** @type {number | null} */
    clip: clips.length ? 0 : null,
    time: clips.length ? clips[0].start + clips[0].first * clips[0].step : 0,
    handles: new Set(handles),
    /** The handles that have been dragged. @type {Map<number, Triple>} */
    goals: new Map(),
    /** @type {Map<number, number>} */
    twists: new Map(),
    /** Degrees about a joint's own axes. @type {Map<number, Triple>} */
    turns: new Map(),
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
    /** Whether a retargeted clip is shown beside its motion and its other version. */
    beside: true,
  };
}

/** @param {Inputs} inputs */
export function poseRequest({ clip, time, goals, twists, turns, controls, hands, ik, skin, mush, mode, spheres }) {
  const skins = skin === "Both" ? ["Linear", "DualQuaternion"] : [skin];
  const lists = { goals: [...goals], twists: [...twists], turns: [...turns], controls: [...controls] };
  return { type: "pose", clip, time, ik, skins, mush, mode, spheres, hands: [...hands.values()], ...lists };
}

/**
 * What the indices of the inputs refer to. A pose fits any character with the same `rig`, and a time the same `clips`.
 * @param {Character} character
 */
export function layoutOf({ joints, controls, hands, clips }) {
  const rig = JSON.stringify([joints, controls.map(({ name }) => name), hands]);
  return { rig, clips: JSON.stringify(clips) };
}
