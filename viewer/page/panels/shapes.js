// The sliders, the solve mode and the shapes that they make active.

import { byId, choice, counted, input, make, nameTag, weightList } from "../dom.js";

/** Only this many of the active shapes are listed, since each row costs time in every frame. */
const MAX_ACTIVE = 60;

/** @param {import("../app.js").App} app */
export function mountShapes(app) {
  const showMode = choice("mode", (mode) => app.change((inputs) => (inputs.mode = mode)));
  /** @type {{row: HTMLElement, slider: HTMLInputElement, value: HTMLElement}[]} */
  let rows = [];
  const [filter, showActive] = [input("slider-filter"), weightList("active", (shape) => app.showShape(shape))];

  function applyFilter() {
    const sought = filter.value.trim().toLowerCase();
    rows.forEach(
      ({ row }, control) => (row.hidden = !app.character.controls[control].name.toLowerCase().includes(sought)),
    );
    byId("no-slider").hidden = !sought || rows.some(({ row }) => !row.hidden);
  }
  filter.oninput = applyFilter;

  app.on(["character"], () => {
    const { controls, combos } = app.character;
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
      // Maya puts a deformer's name before each shape's, which would fill the whole label.
      const label = Object.assign(nameTag(name.replace(/^[^.]{7,}\.(?=\D{2})/, "…")), { title: name });
      const row = make("label", { className: "slider" }, label, slider, value);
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
    showMode(app.inputs.mode);
    filter.value = "";
    filter.hidden = controls.length <= 12;
    applyFilter();
  });

  function show() {
    const { frame, inputs } = app;
    if (!frame || byId("shapes").hidden) return;
    rows.forEach(({ row, slider, value }, control) => {
      const amount = inputs.controls.get(control) ?? frame.controls[control];
      if (value.textContent !== amount.toFixed(2))
        [slider.valueAsNumber, value.textContent] = [amount, amount.toFixed(2)];
      row.classList.toggle("held", inputs.controls.has(control));
    });
    const strongest = frame.shapes.toSorted(([, first], [, second]) => Math.abs(second) - Math.abs(first));
    showActive(strongest.slice(0, MAX_ACTIVE), "None: the mesh is at rest.");
    const more = strongest.length > MAX_ACTIVE;
    byId("active-count").textContent = more
      ? `the strongest ${MAX_ACTIVE} of ${counted(strongest.length, "shape")}`
      : "";
  }
  app.on(["frame"], show);
  new ResizeObserver(show).observe(byId("shapes"));
}
