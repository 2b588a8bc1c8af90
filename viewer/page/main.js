import { App } from "./app.js";
import { byId, choice, report } from "./dom.js";
import { bindKeys } from "./keys.js";
import { mountCompare } from "./panels/compare.js";
import { mountDisplay } from "./panels/display.js";
import { mountExport } from "./panels/export.js";
import { mountFiles } from "./panels/files.js";
import { mountHand } from "./panels/hand.js";
import { mountHierarchy } from "./panels/hierarchy.js";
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

export const app = new App();
export const stage = new Stage(app);

mountOverlay(app, stage);
mountCompare(app, mountFiles(app));
mountHierarchy(app);
mountPosing(app);
mountShapes(app);
mountPlot(app);
mountHand(app);
mountDisplay(app, stage);
mountStatus(app, stage);
const playback = mountPlayback(app);
mountExport(app, stage, playback.pause);
bindPointer(app, stage);
bindKeys(app, stage, playback);

/** @param {string} id */
const showPanel = (id) => document.querySelectorAll("section").forEach((panel) => (panel.hidden = panel !== byId(id)));
choice("tabs", showPanel)("pose");
showPanel("pose");
