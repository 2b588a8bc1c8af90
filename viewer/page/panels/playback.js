// The transport and the timeline.

import { button, byId, input, select } from "../dom.js";

/** @param {import("../app.js").App} app */
export function mountPlayback(app) {
  const [timeline, clips] = [input("timeline"), select("clip")];
  /** The pending animation frame, while playing. */
  let ticket = 0;

  const currentFrame = () => (app.clip ? Math.round((app.inputs.time - app.clip.start) / app.clip.step) : 0);
  const lastFrame = () => (app.clip?.frames ?? 1) - 1;

  /** @param {number} frame */
  function seek(frame) {
    app.change((inputs) => (inputs.time = app.clip ? app.clip.start + frame * app.clip.step : 0));
  }

  /** @param {boolean} isPlaying */
  function setPlaying(isPlaying) {
    cancelAnimationFrame(ticket);
    app.isPlaying = isPlaying;
    button("play").ariaPressed = String(isPlaying);
  }

  /** Playback runs between frames, so it stops on the one that is named. */
  const pause = () => stopAt(currentFrame());

  function play() {
    setPlaying(false);
    const clip = app.clip;
    if (!clip || clip.frames < 2) return;
    if (currentFrame() >= lastFrame()) seek(clip.first);
    setPlaying(true);
    let previous = performance.now();
    const tick = () => {
      if (app.clip !== clip) return setPlaying(false);
      ticket = requestAnimationFrame(tick);
      const now = performance.now();
      const frame =
        (app.inputs.time - clip.start + ((now - previous) / 1000) * Number(select("speed").value)) / clip.step;
      previous = now;
      const ends = frame >= lastFrame() && !input("loop").checked;
      if (ends) stopAt(lastFrame());
      else seek(frame < lastFrame() ? frame : clip.first + ((frame - clip.first) % (lastFrame() - clip.first)));
    };
    ticket = requestAnimationFrame(tick);
  }

  /** @param {number} frame */
  function stopAt(frame) {
    setPlaying(false);
    seek(Math.min(Math.max(frame, 0), lastFrame()));
  }

  const transport = {
    pause,
    stopAt,
    toggle: () => (app.isPlaying ? pause() : play()),
    step: (/** @type {number} */ by) => stopAt(currentFrame() + by),
    rewind: () => stopAt(0),
  };
  const actions = {
    rewind: transport.rewind,
    "step-back": () => transport.step(-1),
    play: transport.toggle,
    "step-on": () => transport.step(1),
  };
  Object.entries(actions).forEach(([id, action]) => (button(id).onclick = action));
  timeline.oninput = () => stopAt(timeline.valueAsNumber);
  clips.onchange = () => {
    const [wasRetargeted, frame] = [app.isRetargeted, currentFrame()];
    app.inputs.clip = clips.value ? Number(clips.value) : null;
    // The cleaned and the raw clip are compared at one frame.
    const isKept = wasRetargeted && app.isRetargeted;
    seek(isKept ? frame : (app.clip?.first ?? 0));
    if (!isKept || app.isPlaying) play();
  };

  app.on(["character"], () => {
    const options = app.character.clips.map(({ name }, index) => new Option(name || `Clip ${index}`, String(index)));
    clips.replaceChildren(...options, new Option("Stored pose", ""));
    if (app.isPlaying ?? !matchMedia("(prefers-reduced-motion)").matches) play();
    else setPlaying(false);
  });
  app.on(["inputs"], () => {
    for (const control of [timeline, ...Object.keys(actions).map(button)]) control.disabled = !app.clip;
    clips.value = String(app.inputs.clip ?? "");
    timeline.max = String(lastFrame());
    timeline.valueAsNumber = currentFrame();
    byId("position").textContent = app.clip
      ? `${currentFrame()} / ${lastFrame()} · ${app.inputs.time.toFixed(2)} s`
      : "No clip";
  });
  setPlaying(false);
  return transport;
}
