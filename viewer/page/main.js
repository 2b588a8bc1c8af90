import { App } from "./app.js";
import { byId, choice, report } from "./dom.js";
import { bindKeys } from "./keys.js";
import { recall, remember } from "./memory.js";
import { mountCompare } from "./panels/compare.js";
import { mountCorrectives } from "./panels/correctives.js";
import { mountDisplay } from "./panels/display.js";
import { mountExport } from "./panels/export.js";
import { mountFace } from "./panels/face.js";
import { mountFiles } from "./panels/files.js";
import { mountHand } from "./panels/hand.js";
import { mountHierarchy } from "./panels/hierarchy.js";
import { mountMotion } from "./panels/motion.js";
import { mountPaint } from "./panels/paint.js";
import { mountPlayback } from "./panels/playback.js";
import { mountPlot } from "./panels/plot.js";
import { mountPosing } from "./panels/posing.js";
import { mountShapes } from "./panels/shapes.js";
import { mountStatus } from "./panels/status.js";
import { bindPointer } from "./pointer.js";
import { mountOverlay } from "./scene/overlay.js";
import { Stage } from "./scene/stage.js";

// Show uncaught errors, such as a lack of WebGL, which would otherwise leave an empty page.
addEventListener("error", (event) => report(event.error ?? event.message));

const recalled = recall();
export const app = new App();
export const stage = new Stage(app, recalled.view?.camera);
Object.assign(app.display, recalled.view?.display);

mountOverlay(app, stage);
mountFiles(app, recalled);
mountCompare(app);
mountHierarchy(app);
mountPosing(app);
mountCorrectives(app);
mountShapes(app);
mountFace(app, stage);
mountPaint(app, stage);
mountPlot(app);
mountHand(app);
mountDisplay(app, stage);
mountStatus(app, stage);
const playback = mountPlayback(app);
mountMotion(app, playback.stopAt);
mountExport(app, stage, playback.pause);
bindPointer(app, stage);
bindKeys(app, stage, playback);
remember(app, stage);

/** @param {string} id */
function showPanel(id) {
  app.display.panel = id;
  document.querySelectorAll("section").forEach((panel) => (panel.hidden = panel !== byId(id)));
}
choice("tabs", showPanel)(app.display.panel);
showPanel(app.display.panel);
