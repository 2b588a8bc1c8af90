// The sliders, the solve mode and the shapes that they make active.

import { byId, choice, make, nameTag } from "../dom.js";

/** @param {import("../app.js").App} app */
export function mountShapes(app) {
  const showMode = choice("mode", (mode) => app.change((inputs) => (inputs.mode = mode)));
  /** @type {{row: HTMLElement, slider: HTMLInputElement, value: HTMLElement}[]} */
  let rows = [];

  app.on(["character"], () => {
    const { controls, combos, mode } = app.character;
    /** @type {Map<string, HTMLElement>} */
    const groups = new Map();
    rows = controls.map(({ name, group, range: [min, max] }, control) => {
      const slider = make("input", {
        type: "range",
        min: String(min),
        max: String(max),
        step: "0.01",
        ariaLabel: name,
      });
      slider.oninput = () => app.change((inputs) => inputs.controls.set(control, slider.valueAsNumber));
      const value = make("output", {});
      const row = make("label", { className: "slider" }, nameTag(name), slider, value);
      slider.title = "Double-click to release";
      row.ondblclick = () => app.change((inputs) => inputs.controls.delete(control));
      if (!groups.has(group)) groups.set(group, make("details", { open: true }, make("summary", {}, group)));
      groups.get(group)?.append(row);
      return { row, slider, value };
    });
    byId("sliders").replaceChildren(...groups.values());
    byId("no-shapes").hidden = controls.length > 0;
    byId("weighing").hidden = controls.length === 0;
    byId("solving").hidden = combos.length === 0;
    showMode(mode);
  });

  app.on(["frame"], () => {
    const { frame, inputs } = app;
    if (!frame) return;
    rows.forEach(({ row, slider, value }, control) => {
      const amount = inputs.controls.get(control) ?? frame.controls[control];
      slider.valueAsNumber = amount;
      value.textContent = amount.toFixed(2);
      row.classList.toggle("held", inputs.controls.has(control));
    });
    const bars = frame.shapes.map(([name, weight]) => {
      const bar = make("div", {}, nameTag(name), make("output", {}, weight.toFixed(3)));
      bar.style.setProperty("--weight", `${Math.abs(weight) * 100}%`);
      return bar;
    });
    byId("active").replaceChildren(
      ...(bars.length ? bars : [make("p", { className: "hint" }, "None: the mesh is at rest.")]),
    );
  });
}
