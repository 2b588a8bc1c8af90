// A combo's weight over two of its sliders.

import { attempt, byId, make, select } from "../dom.js";
import { ramp } from "../ramp.js";

/** In the canvas's pixels, each of which is half as wide as one of the page's. */
const AREA = { left: 44, top: 16, width: 476, height: 346 };
const BANDS = 10;

/** The weights as an image, in bands so that the contours show. @param {Float32Array} weights @param {number} side */
function heatMap(weights, side) {
  const { width, height } = AREA;
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const [x, y] = [(pixel % width) / width, 1 - (Math.floor(pixel / width) + 1) / height].map(
      (fraction) => fraction * (side - 1),
    );
    const [corner, across, up] = [Math.floor(y) * side + Math.floor(x), x % 1, y % 1];
    const row = (/** @type {number} */ at) => weights[at] * (1 - across) + weights[at + 1] * across;
    const weight = row(corner) * (1 - up) + row(corner + side) * up;
    image.data.set([...ramp(Math.ceil(weight * BANDS - 1e-3) / BANDS), 255], pixel * 4);
  }
  return image;
}

/** @param {import("../app.js").App} app */
export function mountPlot(app) {
  const [combos, ...axes] = ["combo", "plot-x", "plot-y"].map(select);
  const canvas = byId("plot", HTMLCanvasElement);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  /** @type {{image: ImageData, sliders: number[]} | undefined} */
  let plot;
  let wanted = "";

  function draw() {
    pen.clearRect(0, 0, canvas.width, canvas.height);
    if (!plot || !app.frame) return;
    const { image, sliders } = plot;
    const ranges = sliders.map((slider) => app.character.controls[slider].range);
    /** @param {string} text @param {number[]} values @param {number[]} shift */
    const write = (text, values, [right, down] = [0, 0]) => {
      const [x, y] = values.map((value, axis) => (value - ranges[axis][0]) / (ranges[axis][1] - ranges[axis][0]));
      const at = /** @type {const} */ ([
        text,
        AREA.left + x * AREA.width + right,
        AREA.top + (1 - y) * AREA.height + down,
      ]);
      pen.strokeText(...at);
      pen.fillText(...at);
    };
    pen.putImageData(image, AREA.left, AREA.top);
    Object.assign(pen, {
      font: "22px system-ui",
      textAlign: "center",
      textBaseline: "middle",
      fillStyle: "#949eaf",
      strokeStyle: "#1f232b",
      lineWidth: 4,
    });
    new Set([0, ...ranges[0]]).forEach((x) => write(String(x), [x, ranges[1][0]], [0, 22]));
    new Set([0, ...ranges[1]]).forEach((y) => write(String(y), [ranges[0][0], y], [-22, 0]));
    Object.assign(pen, { font: "28px system-ui", fillStyle: "#62c4f5" });
    for (const { targets } of app.character.combos.filter(({ floater }) => floater)) {
      const at = sliders.map((slider) => new Map(targets).get(slider));
      if (at.every((value) => value !== undefined)) write("◆", at);
    }
    pen.fillStyle = "#fff";
    write(
      "●",
      sliders.map((slider) => app.frame?.controls[slider] ?? 0),
    );
  }

  async function refresh() {
    const sliders = axes.map((axis) => Number(axis.value));
    const request = { type: "plot", combo: Number(combos.value), sliders, mode: app.inputs.mode };
    const { character } = app;
    if (!combos.value || wanted === JSON.stringify(request)) return;
    wanted = JSON.stringify(request);
    const own = wanted;
    plot = undefined;
    draw();
    const isWanted = () => character === app.character && wanted === own;
    const reply = await attempt("plot", () => app.inTurn(async () => isWanted() && app.ask(request)));
    if (!reply || !isWanted()) return;
    plot = { image: heatMap(new Float32Array(reply.payload, reply.payloadAt), reply.side), sliders };
    draw();
  }

  function listAxes() {
    const { controls } = app.character;
    const targets = app.character.combos[Number(combos.value)]?.targets ?? [];
    axes.forEach((axis, ordinal) => {
      axis.replaceChildren(...targets.map(([slider]) => new Option(controls[slider].name, String(slider))));
      axis.selectedIndex = ordinal;
    });
  }

  app.on(["character"], () => {
    const options = app.character.combos.map(({ name, targets, floater }, index) =>
      make("option", { value: String(index), disabled: targets.length < 2 }, floater ? `◆ ${name}` : name),
    );
    combos.replaceChildren(...options);
    byId("plotting").hidden = !combos.value;
    [plot, wanted] = [undefined, ""];
    listAxes();
    draw();
  });
  app.on(["inputs"], refresh);
  app.on(["frame"], () => canvas.offsetParent && draw());
  new ResizeObserver(draw).observe(canvas);
  combos.onchange = () => {
    listAxes();
    app.emit("inputs");
  };
  axes.forEach((axis, ordinal) => {
    const other = axes[1 - ordinal];
    axis.onchange = () => {
      if (other.value === axis.value) other.selectedIndex = (other.selectedIndex + 1) % other.length;
      app.emit("inputs");
    };
  });
  canvas.onpointerdown = canvas.onpointermove = (event) => {
    if (event.buttons !== 1) return;
    canvas.setPointerCapture(event.pointerId);
    const scale = canvas.width / canvas.clientWidth;
    const fractions = [
      (event.offsetX * scale - AREA.left) / AREA.width,
      1 - (event.offsetY * scale - AREA.top) / AREA.height,
    ];
    app.change(({ controls }) =>
      plot?.sliders.forEach((slider, axis) => {
        const [min, max] = app.character.controls[slider].range;
        controls.set(slider, min + (max - min) * Math.min(Math.max(fractions[axis], 0), 1));
      }),
    );
  };
}
