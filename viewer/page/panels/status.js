// The status bar.

import { byId, counted, dismiss, notify } from "../dom.js";

const REFRESH_MS = 500;
const REFUSED =
  "Only the person who started the viewer can use it. Open the whole address that `myoform view` printed.";
const STAGES = ["clip", "IK", "FK", "simplex", "shapes", "skin", "mush"];
/** @type {Record<string, string>} */
const NAMES = {
  PseudoInverse: "Pseudo-inverse",
  TwoBone: "Two-bone",
  Linear: "LBS",
  DualQuaternion: "DQS",
  Blended: "LBS and DQS blended",
  Both: "LBS beside DQS",
};

/** @param {import("../app.js").App} app @param {import("../scene/stage.js").Stage} stage */
export function mountStatus(app, stage) {
  app.on(["link"], () => {
    byId("link").textContent = { connected: "Connected", lost: "Reconnecting…", refused: "Refused" }[app.link];
    byId("link").classList.toggle("lost", app.link !== "connected");
    dismiss("access");
    if (app.link === "refused") notify(REFUSED, "error", "access");
  });
  app.on(["frame"], () => {
    const { frame, inputs, character } = app;
    if (!frame) return;
    const outcome = frame.status === "short" ? `${frame.residual.toPrecision(2)} short` : frame.status;
    const skin = inputs.skin ?? character.skin;
    const parts = [
      `${NAMES[inputs.ik.method] ?? inputs.ik.method} IK${inputs.goals.size ? `, ${outcome}` : ""}`,
      skin && NAMES[skin],
      (inputs.mush ?? character.mush) && "delta mush",
      character.combos.length && `${inputs.mode} combos`,
      inputs.spheres && counted(frame.contacts.length, "contact"),
    ];
    byId("methods").textContent = parts.filter(Boolean).join("  ·  ");
  });

  // The figures are refreshed on a timer, because they would be unreadable if they changed with every frame.
  let [draws, since] = [0, performance.now()];
  stage.afterDraw.push(() => draws++);
  setInterval(() => {
    const times = app.frame?.times ?? {};
    const stages = STAGES.filter((name) => name in times).map((name) => `${name} ${times[name].toFixed(2)}`);
    byId("times").textContent = stages.length ? `${stages.join("   ")} ms` : "";
    byId("fps").textContent = draws ? `${Math.ceil((draws * 1000) / (performance.now() - since))} fps` : "idle";
    [draws, since] = [0, performance.now()];
  }, REFRESH_MS);
}
