// Times a drag in Chromium, from the request to the frame's arrival in the page: node bench/viewer.mjs URL.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const TARGET = 1.5;

/** Runs in the page. The server answers a repeated request with the bytes that it kept, evaluating nothing. */
async function measure() {
  const { app } = await import("/main.js");
  while (!app.frame) await new Promise(requestAnimationFrame);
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

// Not through Playwright, which has every socket message copied to its inspector: that would swamp both times.
const profile = mkdtempSync(join(tmpdir(), "myoform-"));
const flags = `--headless --remote-debugging-pipe --force-prefers-reduced-motion --enable-unsafe-swiftshader
  --no-first-run --disable-quic --disable-background-networking --disable-component-update --disable-sync`.split(/\s+/);
if (process.getuid?.() === 0) flags.push("--no-sandbox");
const browser = spawn(process.env.CHROMIUM ?? "chromium", [...flags, `--user-data-dir=${profile}`], {
  stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
});

/** One call of the DevTools protocol. */
async function call(method, params, sessionId) {
  browser.stdio[3].write(`${JSON.stringify({ id: 1, method, params, sessionId })}\0`);
  for (let text = ""; ;) {
    text += (await once(browser.stdio[4], "data"))[0];
    const reply = text
      .split("\0")
      .slice(0, -1)
      .map((message) => JSON.parse(message))
      .find(({ id }) => id);
    if (reply?.error || reply?.result.exceptionDetails) throw new Error(JSON.stringify(reply));
    if (reply) return reply.result;
  }
}

try {
  const { targetId } = await call("Target.createTarget", { url: process.argv[2] });
  const { sessionId } = await call("Target.attachToTarget", { targetId, flatten: true });
  // The first picture takes a while without a GPU. Nothing is drawn after it.
  await sleep(4000);
  const script = { expression: `(${measure})()`, awaitPromise: true, returnByValue: true };
  const { drag, repeat, repeats, bytes, times } = (await call("Runtime.evaluate", script, sessionId)).result.value;
  const stages = Object.entries(times).map(([stage, time]) => `${stage} ${time.toFixed(2)}`);
  console.log(
    `viewer.drag        ${drag.toFixed(1)} ms; the same ${bytes} bytes unevaluated ${repeat.toFixed(1)} ms ` +
      `(${repeats} times); ${(drag / repeat).toFixed(2)}x, at most ${TARGET}x ${drag <= TARGET * repeat ? "met" : "SHORT"}` +
      `\n${" ".repeat(19)}ms in the server: ${stages.sort().join(", ")}`,
  );
} finally {
  browser.kill();
  await once(browser, "close");
  rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
}
