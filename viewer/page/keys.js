// The keys, and the sheet that lists them.

import { byId, make } from "./dom.js";
import { toggleFullScreen } from "./panels/display.js";
import { treeOrder } from "./panels/hierarchy.js";

const MOUSE = [
  ["Drag", "Orbit"],
  ["Right drag", "Pan"],
  ["Wheel", "Zoom"],
  ["Double-click", "Add a handle to a joint, or release one"],
];
/** @type {Record<string, string>} */
const LABELS = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

/**
 * @param {import("./app.js").App} app
 * @param {import("./scene/stage.js").Stage} stage
 * @param {ReturnType<typeof import("./panels/playback.js").mountPlayback>} playback
 */
export function bindKeys(app, stage, playback) {
  const sheet = byId("keys", HTMLDialogElement);
  const toggleSheet = () => (sheet.open ? sheet.close() : sheet.showModal());
  const stepJoint = (/** @type {number} */ by) => {
    const order = treeOrder(app.character.joints).map(({ joint }) => joint);
    const at = app.selected === null ? Math.min(-by, 0) : order.indexOf(app.selected);
    app.select(order.at((at + by) % order.length) ?? null);
  };
  const toggleColour = (/** @type {string} */ colour) =>
    app.show({ colour: app.display.colour === colour ? "none" : colour });
  /** @type {[string, string, () => void][]} */
  const keys = [
    [" ", "Play or pause", playback.toggle],
    ["ArrowLeft", "Previous frame", () => playback.step(-1)],
    ["ArrowRight", "Next frame", () => playback.step(1)],
    ["Home", "Back to the start", playback.rewind],
    ["0", "Reset the pose", () => app.resetPose()],
    ["=", "Next joint of the hierarchy", () => stepJoint(1)],
    ["-", "Previous joint", () => stepJoint(-1)],
    ["Escape", "Select nothing", () => app.select(null)],
    ["a", "Joint axes", () => app.toggle("axes")],
    ["w", "Wireframe", () => app.toggle("wireframe")],
    ["e", "Mesh", () => app.toggle("mesh")],
    ["s", "Skeleton and handles", () => app.toggle("skeleton")],
    ["m", "Clay in place of materials", () => app.toggle("clay")],
    ["h", "Heat map of the selected joint's weights", () => toggleColour("weights")],
    ["x", "Stretch", () => toggleColour("stretch")],
    ["t", "Follow the root", () => app.toggle("follow")],
    ["c", "Reset the camera", () => stage.resetCamera()],
    ["f", "Full screen", toggleFullScreen],
    ["?", "This list", toggleSheet],
  ];
  for (const [key, meaning] of [...keys, ...MOUSE]) {
    byId("key-list").append(make("dt", {}, make("kbd", {}, LABELS[key] ?? key)), make("dd", {}, meaning));
  }
  byId("show-keys").onclick = sheet.onclick = toggleSheet;

  addEventListener("keydown", (event) => {
    const within = (/** @type {string} */ selector) =>
      event.target instanceof Element && event.target.matches(selector);
    const isTaken =
      within("[type=number], [type=search]") ||
      (within("button, select, summary, [type=checkbox]") && event.key === " ") ||
      (within("[type=range], select") && /^(Arrow|Home)/.test(event.key)) ||
      (event.key !== "?" && sheet.open) ||
      byId("exporting", HTMLDialogElement).open;
    const action = keys.find(([key]) => key === event.key)?.[2];
    if (!action || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}
