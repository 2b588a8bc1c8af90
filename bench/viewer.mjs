// Times a drag in Chromium, from the request to the frame's arrival in the page: node bench/viewer.mjs URL.

import { launchBrowser } from "../tests/viewer/harness.js";

const TARGET = 1.5;

/** Runs in the page. The server answers a repeated request with the bytes that it kept, evaluating nothing. */
async function measure() {
  const { app } = await import("/main.js");
  const [joint] = app.inputs.handles;
  const matrix = new Float32Array(app.frame.payload, app.frame.payloadAt + joint * 48, 12);
  const timed = async () => {
    const start = performance.now();
    const frame = await app.ask(app.poseRequest());
    return { ...frame, elapsed: performance.now() - start, payload: undefined, bytes: frame.payload.byteLength };
  };
  const [drags, repeats] = [[], []];
  for (let step = 0; step < 320; step++) {
    const [across, down] = [0.2 * Math.sin(step / 20), 0.2 + 0.1 * Math.cos(step / 20)];
    app.inputs.goals.set(joint, [matrix[3] + across, matrix[7] - down, matrix[11]]);
    const [drag, repeat] = [await timed(), await timed()];
    const isKept = JSON.stringify(drag.times) === JSON.stringify(repeat.times);
    if (step >= 20) drags.push(drag.elapsed);
    if (step >= 20 && isKept) repeats.push(repeat.elapsed);
  }
  const median = (times) => times.sort((a, b) => a - b)[times.length >> 1];
  const { bytes, times } = await timed();
  return { drag: median(drags), repeat: median(repeats), repeats: repeats.length, bytes, times };
}

const browser = await launchBrowser();
try {
  const page = await browser.newPage({ reducedMotion: "reduce" });
  // Nothing is drawn: without a GPU that would take the cores that are being timed.
  await page.addInitScript(() => (window.requestAnimationFrame = () => 0));
  await page.goto(process.argv[2]);
  await page.locator("#methods:not(:empty)").waitFor({ state: "attached" });
  const { drag, repeat, repeats, bytes, times } = await page.evaluate(measure);
  const stages = Object.entries(times).map(([stage, time]) => `${stage} ${time.toFixed(2)}`);
  console.log(
    `viewer.drag        ${drag.toFixed(1)} ms; the same ${bytes} bytes unevaluated ${repeat.toFixed(1)} ms ` +
      `(${repeats} times); ${(drag / repeat).toFixed(2)}x, at most ${TARGET}x ${drag <= TARGET * repeat ? "met" : "SHORT"}` +
      `\n${" ".repeat(19)}ms in the server: ${stages.sort().join(", ")}`,
  );
} finally {
  await browser.close();
}
