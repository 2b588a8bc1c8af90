// What is shown, and the camera's buttons.

import { byId, choice, input, report } from "../dom.js";

/** @type {Switch[]} */
const SWITCHES = ["mesh", "clay", "wireframe", "skeleton", "axes", "follow"];

export function toggleFullScreen() {
  (document.fullscreenElement ? document.exitFullscreen() : byId("viewport").requestFullscreen()).catch(report);
}

/** @param {import("../app.js").App} app @param {import("../scene/stage.js").Stage} stage */
export function mountDisplay(app, stage) {
  for (const what of SWITCHES) {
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
}
