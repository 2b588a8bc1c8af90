// What is shown, the heat map, and the camera's buttons.

import { byId, choice, input, report } from "../dom.js";
import { RAMP_GRADIENT } from "../ramp.js";

export function toggleFullScreen() {
  (document.fullscreenElement ? document.exitFullscreen() : byId("viewport").requestFullscreen()).catch(report);
}

/** @param {import("../app.js").App} app @param {import("../scene/stage.js").Stage} stage */
export function mountDisplay(app, stage) {
  for (const what of /** @type {(keyof typeof app.display)[]} */ (Object.keys(app.display))) {
    const box = input(`show-${what}`);
    box.onchange = () => app.toggle(what);
    app.on(["display", "link"], () => (box.checked = app.display[what]));
  }
  choice("samples", (samples) => stage.setAntiAliasing(Number(samples)))(String(Math.min(4, stage.mostSamples)));
  byId("samples")
    .querySelectorAll("button")
    .forEach((option) => (option.disabled = Number(option.value) > stage.mostSamples));
  byId("reset-camera").onclick = () => stage.resetCamera();
  byId("full-screen").onclick = toggleFullScreen;
  byId("legend-ramp").style.background = RAMP_GRADIENT;

  /** The joint whose weights are shown, or on their way. @type {number | null} */
  let painted = null;
  app.on(["character", "selection", "display"], () => {
    const joint = app.display.weights ? app.selected : null;
    byId("legend").hidden = !app.display.weights;
    byId("legend-name").textContent = joint === null ? "Select a joint to see its weights" : app.jointName(joint);
    if (joint === painted) return;
    painted = joint;
    if (joint === null) return stage.paint();
    const fetchWeights = async () => {
      const reply = painted === joint && (await app.ask({ type: "weights", joint }));
      if (reply && painted === joint) stage.paint(new Float32Array(reply.payload, reply.payloadAt));
    };
    app.inTurn(fetchWeights).catch(report);
  });
}
