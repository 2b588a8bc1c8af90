// Video, stepped frame by frame whatever the speed of the machine, and the posed mesh.

import { button, byId, choice, input, make, report } from "../dom.js";
import { shortName } from "./files.js";

const MAX_GIF_RATE = 50;
// A download's data is kept for this long, because the browser does not say when it has been read.
const DOWNLOAD_MS = 60_000;

/**
 * Saves the payload of a reply under the name of the character.
 * @param {import("../app.js").App} app @param {{payload: ArrayBuffer, payloadAt: number}} reply @param {string} extension
 */
export function download(app, { payload, payloadAt }, extension) {
  const href = URL.createObjectURL(new Blob([new Uint8Array(payload, payloadAt)]));
  make("a", { href, download: `${shortName(app.character.name).replace(/\.\w+$/, "")}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

/** @param {import("../app.js").App} app @param {import("../scene/stage.js").Stage} stage @param {() => void} pause */
export function mountExport(app, stage, pause) {
  const fields = ["width", "height", "first", "last", "rate"].map(input);
  const [dialog, progress] = [byId("exporting", HTMLDialogElement), byId("progress", HTMLProgressElement)];
  let format = "mp4";
  const showFormat = choice("format", (chosen) => {
    format = chosen;
    suggestRate();
  });

  const clipRate = () => Number((1 / (app.clip?.step ?? 1 / 30)).toPrecision(5));
  function suggestRate() {
    input("rate").valueAsNumber = Math.min(clipRate(), format === "gif" ? MAX_GIF_RATE : Infinity);
  }

  async function record() {
    const [width, height, first, last, rate] = fields.map((field) => field.valueAsNumber);
    const { start, step } = app.clip ?? { start: 0, step: 1 };
    // At the clip's own rate, however it was rounded, each picture is exactly one frame.
    const stride = clipRate() / rate;
    const count = Math.floor((last - first) / stride + 1e-6) + 1;
    await app.ask({ type: "startExport", format, size: [width, height], rate });
    for (let picture = 0; picture < count && dialog.open; picture++) {
      Object.assign(progress, { max: count, value: picture });
      byId("progress-text").textContent = `Frame ${picture + 1} of ${count}`;
      app.inputs.time = start + (first + picture * stride) * step;
      await app.fetchFrame();
      await app.ask({ type: "exportFrame" }, stage.capture(width, height));
    }
    if (dialog.open) download(app, await app.ask({ type: "finishExport" }), format === "png" ? "zip" : format);
    else await app.ask({ type: "cancelExport" });
  }

  button("start-export").onclick = async () => {
    input("last").min = input("first").value;
    if (!fields.every((field) => Object.assign(field, { required: true }).reportValidity())) return;
    pause();
    const { time } = app.inputs;
    dialog.showModal();
    await app.inTurn(record).catch(report);
    dialog.close();
    app.change((inputs) => (inputs.time = time));
  };
  button("cancel-export").onclick = () => dialog.close();
  button("save-mesh").onclick = () =>
    app.inTurn(async () => download(app, await app.ask({ type: "saveMesh" }), "obj")).catch(report);

  app.on(["link"], () => {
    const { ffmpeg } = app.greeting;
    const needsFfmpeg = (/** @type {string} */ kind) => ["mp4", "webm"].includes(kind);
    byId("no-ffmpeg").hidden = ffmpeg;
    byId("format")
      .querySelectorAll("button")
      .forEach((option) => (option.disabled = !ffmpeg && needsFfmpeg(option.value)));
    if (app.connected && !ffmpeg && needsFfmpeg(format)) format = "gif";
    showFormat(format);
  });
  /** @type {Clip | null | undefined} */
  let shown = null;
  app.on(["inputs"], () => {
    button("save-mesh").disabled = app.character.meshes.length === 0;
    if (app.clip === shown) return;
    shown = app.clip;
    const max = String((app.clip?.frames ?? 1) - 1);
    Object.assign(input("first"), { max, value: "0" });
    Object.assign(input("last"), { max, value: max });
    suggestRate();
  });
}
