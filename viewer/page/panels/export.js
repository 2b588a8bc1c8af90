// Video, stepped frame by frame whatever the speed of the machine, and the posed mesh.

import { attempt, button, byId, choice, input, make } from "../dom.js";
import { shortName } from "../sources.js";

const [MAX_RATE, MAX_GIF_RATE] = [1000, 50];
// A download's data is kept for this long, because the browser does not say when it has been read.
const DOWNLOAD_MS = 60_000;

/**
 * Saves text, or the payload of a reply, under the name of the character.
 * @param {import("../app.js").App} app @param {string | {payload: ArrayBuffer, payloadAt: number}} content @param {string} ending
 */
export function download(app, content, ending) {
  const bytes = typeof content === "string" ? content : new Uint8Array(content.payload, content.payloadAt);
  const href = URL.createObjectURL(new Blob([bytes]));
  make("a", { href, download: shortName(app.character.name).replace(/\.\w+$/, "") + ending }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

/** @param {import("../app.js").App} app @param {import("../scene/stage.js").Stage} stage @param {() => void} pause */
export function mountExport(app, stage, pause) {
  const fields = ["width", "height", "first", "last", "rate"].map(input);
  const [dialog, progress] = [byId("exporting", HTMLDialogElement), byId("progress", HTMLProgressElement)];
  let format = "mp4";
  let isRateTyped = false;
  input("rate").oninput = () => (isRateTyped = input("rate").value !== "");
  const showFormat = choice("format", (chosen) => {
    format = chosen;
    suggestRate();
  });

  const clipRate = () => Number((1 / (app.clip?.step ?? 1 / 30)).toPrecision(5));
  function suggestRate() {
    const most = format === "gif" ? MAX_GIF_RATE : MAX_RATE;
    input("rate").max = String(most);
    if (!isRateTyped) input("rate").valueAsNumber = Math.min(clipRate(), most);
  }

  async function record() {
    const [width, height, first, last, rate] = fields.map((field) => field.valueAsNumber);
    const { start, step } = app.clip ?? { start: 0, step: 1 };
    // At the clip's own rate, however it was rounded, each picture is exactly one frame.
    const stride = clipRate() / rate;
    const count = Math.floor((last - first) / stride + 1e-6) + 1;
    await app.ask({ type: "startExport", format, size: [width, height], rate, first });
    for (let picture = 0; picture < count && dialog.open; picture++) {
      Object.assign(progress, { max: count, value: picture });
      byId("progress-text").textContent = `Frame ${picture + 1} of ${count}`;
      app.inputs.time = start + (first + picture * stride) * step;
      await app.fetchFrame();
      await app.ask({ type: "exportFrame" }, stage.capture(width, height));
    }
    if (dialog.open) download(app, await app.ask({ type: "finishExport" }), format === "png" ? ".zip" : `.${format}`);
    else await app.ask({ type: "cancelExport" });
  }

  button("start-export").onclick = async () => {
    input("last").min = input("first").value;
    if (!fields.every((field) => Object.assign(field, { required: true }).reportValidity())) return;
    pause();
    const { time } = app.inputs;
    dialog.showModal();
    await attempt("export", () => app.inTurn(record));
    dialog.close();
    app.change((inputs) => (inputs.time = time));
  };
  button("cancel-export").onclick = () => dialog.close();
  const savers = ["save-mesh", "save-other-mesh"].map(button);
  savers.forEach((saver, variant) => {
    const ending = () => (app.inputs.skin === "Both" ? ["-lbs.obj", "-dqs.obj"][variant] : ".obj");
    const save = async () => download(app, await app.ask({ type: "saveMesh", variant }), ending());
    saver.onclick = () => attempt("export", () => app.inTurn(save));
  });

  app.on(["greeting"], () => {
    const { formats } = app.greeting;
    const options = [...byId("format").querySelectorAll("button")];
    options.forEach((option) => (option.disabled = !formats.includes(option.value)));
    const missing = options.filter(({ disabled }) => disabled).map(({ textContent }) => textContent);
    byId("no-ffmpeg").hidden = missing.length === 0;
    byId("no-ffmpeg").textContent =
      `For ${missing.join(" and ")} you need ffmpeg on the PATH, with that format's encoder.`;
    if (!formats.includes(format)) format = formats[0];
    showFormat(format);
  });
  /** @type {Clip | null | undefined} */
  let shown = null;
  app.on(["inputs"], () => {
    const isBoth = app.inputs.skin === "Both";
    savers[0].disabled = app.character.meshes.length === 0;
    savers[0].textContent = isBoth ? "Save LBS as OBJ" : "Save the posed mesh as OBJ";
    savers[1].hidden = !isBoth;
    if (app.clip === shown) return;
    shown = app.clip;
    const max = String((app.clip?.frames ?? 1) - 1);
    Object.assign(input("first"), { max, value: "0" });
    Object.assign(input("last"), { max, value: max });
    suggestRate();
  });
}
