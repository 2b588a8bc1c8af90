// Numbers on the surface as colour: a joint's weights, a shape's reach, the stretch, and an audit's fault.

import { attempt, byId, choice, select } from "../dom.js";
import { gradientOf, STRETCH, WEIGHT } from "../ramp.js";

/** @param {import("../app.js").App} app @param {import("../scene/stage.js").Stage} stage */
export function mountPaint(app, stage) {
  const shapes = select("shape");
  const showChoice = choice("colour", (colour) => app.show({ colour }));
  shapes.onchange = () => app.show({ colour: "shape", shape: shapes.value });

  /** What the legend says, and the request for the numbers. @returns {[string, object?]} */
  function wanted() {
    const { selected, display } = app;
    if (display.colour === "stretch") return ["Edge length against the stored pose", { type: "rest" }];
    if (display.colour === "shape" && shapes.value) return [shapes.value, { type: "shape", name: shapes.value }];
    if (display.colour === "shape") return ["This character has no shapes"];
    if (display.colour !== "weights") return [""];
    if (selected === null) return ["Select a joint to see its weights"];
    return [app.jointName(selected), { type: "weights", joint: selected }];
  }

  /** The request whose numbers are shown, or on their way. @type {string | undefined} */
  let painted;
  app.on(["character"], () => {
    shapes.replaceChildren(...app.character.shapes.map((name) => new Option(name, name)));
    shapes.hidden = shapes.length === 0;
    painted = undefined;
    stage.paint();
  });
  app.on(["character", "selection", "display"], () => {
    const { colour, shape } = app.display;
    if (app.character.shapes.includes(shape)) shapes.value = shape;
    const [[caption, request], isStretch] = [wanted(), colour === "stretch"];
    showChoice(colour);
    byId("legend").hidden = !caption;
    byId("legend-name").textContent = caption;
    byId("legend-low").textContent = isStretch ? "½×" : "0";
    byId("legend-high").textContent = isStretch ? "2×" : colour === "shape" ? "most" : "1";
    byId("legend-ramp").style.background = gradientOf(isStretch ? STRETCH : WEIGHT);

    const [own, { character }] = [JSON.stringify(request), app];
    if (own === painted) return;
    painted = own;
    if (!request || !app.source) return stage.paint();
    const isWanted = () => painted === own && character === app.character;
    const fetchNumbers = async () => {
      const reply = isWanted() && (await app.ask(request));
      if (!reply || !isWanted()) return;
      const numbers = new Float32Array(reply.payload, reply.payloadAt);
      stage.paint(isStretch ? { ramp: STRETCH, rest: numbers } : { ramp: WEIGHT, values: numbers });
    };
    attempt("paint", () => app.inTurn(fetchNumbers));
  });
}
