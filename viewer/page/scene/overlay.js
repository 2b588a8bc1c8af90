// What lies over the picture and stays out of exports: IK handles, and the captions of figures side by side.

import { Vector3 } from "three";
import { byId, make } from "../dom.js";

/** @param {import("../app.js").App} app @param {import("./stage.js").Stage} stage */
export function mountOverlay(app, stage) {
  /** @type {Map<string, HTMLElement>} */
  let elements = new Map();

  /** @param {import("./figure.js").Figure} figure @param {number} joint */
  function handlePosition(figure, joint) {
    const goal = app.inputs.goals.get(joint);
    return goal ? figure.toWorld(new Vector3(...goal)) : figure.pointOn(joint, app.character.offsets[joint]);
  }

  /** A ring that moves its goal in the plane facing the camera. @param {number} side @param {number} joint */
  function makeHandle(side, joint) {
    const ring = make("div", { className: "handle" });
    ring.dataset.joint = String(joint);
    // Any press but a plain one with the main button is meant for the camera, and so is the wheel.
    ring.oncontextmenu = (event) => event.preventDefault();
    ring.onwheel = (event) => (event.preventDefault(), stage.canvas.dispatchEvent(new WheelEvent(event.type, event)));
    ring.onpointerdown = (down) => {
      if (down.button !== 0 || down.shiftKey || down.ctrlKey || down.metaKey) {
        return void stage.canvas.dispatchEvent(new PointerEvent(down.type, down));
      }
      const start = handlePosition(stage.figures[side], joint);
      const grip = start.clone().sub(stage.pointAtDepthOf(start, down));
      ring.setPointerCapture(down.pointerId);
      app.select(joint);
      ring.onpointermove = (move) => {
        const goal = stage.figures[side].toFile(stage.pointAtDepthOf(start, move).add(grip));
        app.change(({ goals }) => goals.set(joint, goal.toArray()));
      };
    };
    ring.onlostpointercapture = () => (ring.onpointermove = null);
    return ring;
  }

  stage.afterDraw.push(() => {
    const previous = elements;
    elements = new Map();
    /** @param {string} key @param {Vector3} position @param {() => HTMLElement} create */
    const place = (key, position, create) => {
      const element = previous.get(key) ?? byId("overlay").appendChild(create());
      const at = stage.toScreen(position);
      element.hidden = !at;
      if (at) element.style.translate = `${at.x}px ${at.y}px`;
      elements.set(key, element);
      return element;
    };
    stage.figures.forEach((figure, side) => {
      for (const joint of app.display.skeleton && figure.isPosed ? app.inputs.handles : []) {
        const ring = place(`${side} ${joint}`, handlePosition(figure, joint), () => makeHandle(side, joint));
        ring.classList.toggle("pinned", app.inputs.goals.has(joint));
      }
      if (stage.figures.length > 1) {
        const { caption } = figure;
        place(caption, figure.rootPosition().setY(-0.07), () => make("div", { className: "caption" }, caption));
      }
    });
    previous.forEach((element, key) => elements.has(key) || element.remove());
  });
}
