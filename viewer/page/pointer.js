// Hovering and picking joints in the viewport.

import { byId, make } from "./dom.js";

/** A joint is picked within this many CSS pixels. More makes it easier to hit, and to hit by accident. */
const PICK_RADIUS = 14;
/** A press that moves this many CSS pixels is a drag, not a click. */
const CLICK_SLACK = 4;

/** @param {import("./app.js").App} app @param {import("./scene/stage.js").Stage} stage */
export function bindPointer(app, stage) {
  const viewport = byId("viewport");
  const tooltip = byId("tooltip");

  /** @param {MouseEvent} event */
  function jointUnder(event) {
    const { target } = event;
    if (target instanceof HTMLElement && target.dataset.joint) return Number(target.dataset.joint);
    if (target !== stage.canvas || !app.display.skeleton) return null;
    const pointer = stage.pointerAt(event);
    let [nearest, minDistance] = [/** @type {number | null} */ (null), PICK_RADIUS];
    for (const figure of stage.figures.filter(({ character }) => character === app.character)) {
      for (const [joint, { tip }] of app.character.joints.entries()) {
        const distance = stage.toScreen(figure.jointPosition(joint))?.distanceTo(pointer) ?? Infinity;
        if (!tip && distance < minDistance) [nearest, minDistance] = [joint, distance];
      }
    }
    return nearest;
  }

  /** @param {PointerEvent} event @param {number | null} joint */
  function hover(event, joint) {
    app.hover(joint);
    tooltip.hidden = joint === null;
    if (joint === null) return;
    const { x, y } = stage.pointerAt(event);
    tooltip.replaceChildren(make("small", {}, String(joint)), " ", app.character.joints[joint].name);
    Object.assign(tooltip.style, { left: `${x + 16}px`, top: `${y + 12}px` });
  }

  let pressed = { x: 0, y: 0 };
  viewport.onpointerdown = (event) => (pressed = event);
  viewport.onpointermove = (event) => hover(event, event.buttons ? null : jointUnder(event));
  viewport.onpointerleave = (event) => hover(event, null);
  stage.canvas.onclick = (event) => {
    if (Math.hypot(event.x - pressed.x, event.y - pressed.y) < CLICK_SLACK) app.select(jointUnder(event));
  };
  viewport.ondblclick = (event) => {
    const joint = jointUnder(event);
    if (joint !== null) app.change(({ handles, goals }) => goals.delete(joint) || handles.add(joint));
  };
}
