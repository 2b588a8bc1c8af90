// Starts the product and a browser, as a user would.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { chromium, firefox } from "playwright-core";

const HERE = new URL(".", import.meta.url).pathname;
export const repository = (path) => resolve(HERE, "../..", path);
export const MYOFORM = join(process.env.CARGO_TARGET_DIR ?? repository("target"), "debug/myoform");
export const WEB_ASSETS = join(HERE, "node_modules");

/** Holds the key of the servers, in place of the user's own cache. */
const CACHE = mkdtempSync(join(tmpdir(), "myoform-"));
process.on("exit", () => rmSync(CACHE, { recursive: true }));

/** A path in the public data. If that is absent the test is skipped, except in CI. */
export function external(t, path) {
  const found = join(process.env.MYOFORM_DATA ?? repository("../shared"), path);
  if (existsSync(found)) return found;
  assert(!process.env.CI, `CI must have the reference data, but ${found} is absent`);
  t.skip(`the reference data ${path} is absent`);
}

export function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "myoform-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

export function frameCount(path) {
  const words = "-v error -count_frames -show_entries stream=nb_read_frames -of csv=p=0".split(" ");
  return Number(execFileSync("ffprobe", [...words, path]));
}

export function launchBrowser(flags = []) {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader", "--disable-quic", ...flags] });
}

/**
 * Firefox has WebGL only with a display, so it gets a virtual one of its own. Playwright stays at 1.64, because later
 * ones send a command that Firefox ESR 153 lacks.
 */
export async function launchFirefox() {
  const screen = spawn("Xvfb", "-displayfd 1 -nolisten tcp -screen 0 1400x900x24".split(" "));
  process.on("exit", () => screen.kill());
  const [number] = await once(screen.stdout, "data");
  [screen, screen.stdout, screen.stderr, screen.stdin].forEach((handle) => handle.unref());
  const executablePath = process.env.FIREFOX ?? execFileSync("which", ["firefox-esr"], { encoding: "utf8" }).trim();
  const env = { ...process.env, DISPLAY: `:${parseInt(number)}` };
  const firefoxUserPrefs = { "ui.prefersReducedMotion": 1, "webgl.force-enabled": true };
  return firefox.launch({ channel: "moz-firefox", executablePath, headless: false, env, firefoxUserPrefs });
}

/** Runs `myoform view` until the test ends. Rejects with what it said if it exits instead of serving. */
export async function serve(
  t,
  words = [],
  { port = 0, env = {}, opens = false, assets = ["--web-assets", WEB_ASSETS] } = {},
) {
  const options = { env: { ...process.env, XDG_CACHE_HOME: CACHE, ...env } };
  const child = spawn(MYOFORM, ["view", ...words, ...(opens ? [] : ["--no-open"]), "--port", port, ...assets], options);
  let said = "";
  child.stderr.on("data", (text) => (said += text));
  const closed = once(child, "close");
  const stop = () => (child.kill("SIGCONT"), child.kill(), closed);
  t.after(stop);
  const url = await new Promise((resolve, reject) => {
    child.stdout.once("data", (line) => resolve(String(line).trim()));
    closed.then(([code]) => reject(new Error(`exit ${code}: ${said}`)));
  });
  return { url, port: Number(new URL(url).port), stop, said: () => said, signal: (name) => child.kill(name) };
}

/** Opens a tab, paused, and waits for its first frame. Any console error but `allowed` fails the test. */
export async function visit(t, browser, url, allowed = /^$/) {
  const page = await browser.newPage({ viewport: { width: 1100, height: 640 }, reducedMotion: "reduce" });
  page.setDefaultTimeout(60_000);
  const errors = [];
  page.on(
    "console",
    (message) => message.type() === "error" && !allowed.test(message.text()) && errors.push(message.text()),
  );
  page.on("pageerror", (error) => errors.push(String(error)));
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(url);
  await arrive(page);
  return page;
}

/** Waits for the first frame of a page that has just been loaded. */
export async function arrive(page) {
  await page.evaluate(async () => void Object.assign(window, await import("/main.js")));
  await page.locator("#methods:not(:empty)").waitFor();
  await settle(page);
}

/** Waits until every change so far has been evaluated and drawn. */
export function settle(page) {
  return page.evaluate(async () => {
    const { app } = window;
    while (!(await app.inTurn(async () => app.frame))?.settled) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
  });
}
