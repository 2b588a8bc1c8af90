// Turning a joint, and the correctives and named outputs that answer.

import { byId, input, weightList } from "../dom.js";

/** @param {import("../app.js").App} app */
export function mountCorrectives(app) {
  const sliders = ["x", "y", "z"].map((axis) => input(`turn-${axis}`));
  const [showWeights, showOutputs] = [
    weightList("correctives", (shape) => app.showShape(shape)),
    weightList("outputs"),
  ];
  for (const slider of sliders) {
    const angles = () => /** @type {Triple} */ (sliders.map(({ valueAsNumber }) => valueAsNumber));
    slider.oninput = () => app.change(({ turns }) => app.selected !== null && turns.set(app.selected, angles()));
  }

  app.on(["inputs", "selection"], () =>
    sliders.forEach((slider, axis) => {
      slider.valueAsNumber = app.inputs.turns.get(app.selected ?? -1)?.[axis] ?? 0;
      slider.disabled = app.selected === null;
      byId(`${slider.id}-value`).textContent = `${slider.value}°`;
    }),
  );
  app.on(["frame", "selection"], () => {
    const { frame, character, selected } = app;
    if (!frame) return;
    byId("driving").hidden = character.correctives.length + character.outputs.length === 0;
    // Those of the selected joint are listed even while they rest, to show what it can fire.
    const node = character.joints[selected ?? -1]?.node;
    const all = character.correctives.map(({ name, nodes }, index) => ({
      name,
      nodes,
      weight: frame.correctives[index],
    }));
    const listed = all.filter(({ nodes, weight }) => nodes.includes(node) || Math.abs(weight) >= 5e-4);
    showWeights(
      listed.map(({ name, weight }) => [name, weight]),
      all.length ? "None fires. Turn a joint." : "",
    );
    showOutputs(character.outputs.map((name, index) => [name, frame.outputs[index]]));
  });
}
