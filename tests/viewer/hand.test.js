// Hand tracking in the page: with the real model and a fake camera, and with landmarks that are replayed.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  external,
  launchBrowser,
  MYOFORM,
  repository,
  scratchFolder,
  serve,
  settle,
  visit,
  WEB_ASSETS,
} from "./harness.js";

const FAKE_CAMERA = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"];

async function open(t, words, flags, { allowed, ...options } = {}) {
  const browser = await launchBrowser(flags);
  const server = await serve(t, words, options);
  const page = await visit(t, browser, server.url, allowed);
  t.after(() => browser.close());
  // Without a GPU, drawing the mesh would take most of the time.
  await page.keyboard.press("e");
  await page.getByRole("button", { name: "Hand", exact: true }).click();
  return { page, url: server.url, server };
}

const says = (page, text) => page.getByText(text).waitFor({ timeout: 60_000 });
const distance = (a, b) => Math.hypot(...a.map((value, axis) => value - b[axis]));

/** By name. */
async function joints(page) {
  await settle(page);
  return page.evaluate(() => {
    const { app, stage } = window;
    const place = ({ name }, joint) => [name, stage.figures[0].jointPosition(joint).toArray()];
    return Object.fromEntries(app.character.joints.map(place));
  });
}

/** 1 for a straight chain of joints, and less as it curls. */
function straightness(places, names) {
  const points = names.map((name) => places[name]);
  return (
    distance(points[0], points.at(-1)) / points.slice(1).reduce((sum, at, bone) => sum + distance(at, points[bone]), 0)
  );
}

test("the real model sees a hand point, and nothing is asked of another machine", async (t) => {
  const [picture, rig] = ["hand/hand_model.png", "gltf/webxr_hand_right.glb"].map((path) =>
    external(t, `data/${path}`),
  );
  if (!picture || !rig) return;
  const video = join(scratchFolder(t), "hand.y4m");
  execFileSync("ffmpeg", [
    "-v",
    "error",
    ..."-loop 1 -t 4 -r 10 -i".split(" "),
    picture,
    "-vf",
    "scale=480:480,pad=640:480:80:0:white,rotate=1.15+0.52*sin(t*PI/2):fillcolor=white",
    "-pix_fmt",
    "yuv420p",
    video,
  ]);
  const { page, url } = await open(t, [rig], [...FAKE_CAMERA, `--use-file-for-fake-video-capture=${video}`]);
  const elsewhere = [];
  page.on("request", (request) => request.url().startsWith(new URL(url).origin) || elsewhere.push(request.url()));
  await page.click("#webcam");
  await says(page, "Tracking a right hand.");
  // The hand in the video is stood upright and rocks by 30° to each side, and the rig's must go both ways with it.
  const leans = [];
  while (!(Math.max(...leans) > 0.2 && Math.min(...leans) < -0.2)) {
    const { wrist, "middle-finger-phalanx-proximal": knuckle } = await joints(page);
    assert(leans.push(Math.atan2(knuckle[0] - wrist[0], knuckle[1] - wrist[1])) < 200, String(leans));
  }
  await page.click("#webcam");

  const places = await joints(page);
  const parts = ["phalanx-proximal", "phalanx-intermediate", "phalanx-distal", "tip"];
  const [index, ...others] = ["index", "middle", "ring", "pinky"].map((finger) =>
    straightness(places, ["wrist", ...parts.map((part) => `${finger}-finger-${part}`)]),
  );
  assert(index > 0.9 && Math.max(...others) < 0.65, `${index} ${others}`);
  assert.deepEqual(elsewhere, []);
});

/** Stands in for MediaPipe, with its conventions: a left hand whose fingers curl by `window.curl` radians a joint. */
function replay() {
  window.Hands = class {
    setOptions() {}
    initialize() {}
    onResults(tell) {
      this.tell = tell;
    }
    send() {
      const { curl } = window;
      const points = [{ x: 0, y: 0, z: 0 }];
      for (let finger = 0; finger < 5; finger++) {
        let at = finger ? { x: finger - 2.5, y: -4, z: 0 } : { x: -2, y: -1, z: -0.5 };
        for (let joint = 1; joint <= 4; joint++) {
          points.push(at);
          const angle = finger && joint * curl;
          at = { x: at.x - (finger ? 0 : 1), y: at.y - Math.cos(angle), z: at.z - Math.sin(angle) };
        }
      }
      const seen = { multiHandWorldLandmarks: [points], multiHandedness: [{ label: "Right", score: 1 }] };
      this.tell(curl === undefined ? {} : seen);
    }
  };
}

test("a left hand drives the figure's, holds when it is lost, and is saved as a take", async (t) => {
  const { page, server } = await open(t, [], FAKE_CAMERA, { allowed: /WebSocket connection/ });
  await page.route("**/hands.js", (route) => route.fulfill({ contentType: "text/javascript", body: `(${replay})()` }));
  const finger = ["LeftHand", "LeftIndex1", "LeftIndex2", "LeftIndex3"];
  const show = async (curl, reached) => {
    await page.evaluate((curl) => (window.curl = curl), curl);
    for (let tries = 0; !reached(straightness(await joints(page), finger)); tries++) assert(tries < 200);
  };
  const before = await joints(page);
  await page.click("#webcam");
  await says(page, "No hand in view");
  await page.click("#record");
  await page.click("#record");
  assert.match(await page.textContent("#take"), /^Empty/);
  await show(0, (straight) => straight > 0.97);
  await says(page, "Tracking a left hand.");
  await page.click("#record");
  await says(page, /^\d+\.\d s$/);
  const recorded = async (curl) => {
    await page.evaluate((curl) => (window.curl = curl), curl);
    const now = async () => parseFloat(await page.textContent("#take"));
    for (let from = await now(), tries = 0; (await now()) < from + 0.6; tries++) assert(await sleep(50, tries < 400));
    return now();
  };
  // The hand curls while the server hangs, and again while it is away, and straightens before it is back.
  server.signal("SIGSTOP");
  await recorded(1.4);
  const hung = (await recorded(1.4)) - 0.3;
  await recorded(0);
  await server.stop();
  await says(page, "Reconnecting");
  await recorded(1.4);
  const away = (await recorded(1.4)) - 0.3;
  await recorded(0);
  await serve(t, [], { port: server.port });
  await says(page, "Connected");
  await page.evaluate(() => (window.curl = undefined));
  await sleep(700);
  await show(1.4, (straight) => straight < 0.62);
  await says(page, /s of it no hand was seen/);
  await recorded(1.4);
  await page.evaluate(() => (window.curl = undefined));
  await says(page, "No hand in view");
  const held = await joints(page);
  await page.dblclick("#record");
  await page.click("#files .row");
  const asked = page.waitForEvent("dialog").then(async (dialog) => (await dialog.dismiss(), dialog.message()));
  await page.click("#record");
  assert.match(await asked, /not saved/);
  assert.deepEqual(await joints(page), held);
  assert.deepEqual(held.RightIndex3, before.RightIndex3);

  const [file] = await Promise.all([page.waitForEvent("download"), page.click("#save-take")]);
  const take = join(scratchFolder(t), file.suggestedFilename());
  copyFileSync(await file.path(), take);
  const played = (time) => {
    const { joints } = JSON.parse(execFileSync(MYOFORM, ["eval", take, "--time", time, "--json"]));
    return straightness(Object.fromEntries(joints.map(({ name, position }) => [name, position])), finger);
  };
  assert(played("0") > 0.97 && [hung, away].every((time) => played(String(time)) < 0.62));
  assert(Math.abs(played("600") - straightness(held, finger)) < 0.01);

  await page.click("#webcam");
  await page.keyboard.press("0");
  assert.deepEqual(await joints(page), before);
  assert(await page.evaluate(() => !document.getElementById("camera").srcObject.active));
});

test("a refused camera, a missing tracker and a character without hands each say so", async (t) => {
  const folder = scratchFolder(t);
  cpSync(join(WEB_ASSETS, "three"), join(folder, "three"), {
    recursive: true,
    filter: (path) => !/\/src$|\/libs$/.test(path),
  });
  const hand = external(t, "data/skin-config/hand/skin.config");
  if (!hand) return;
  const words = [hand, repository("tests/data/formats/arm.bvh")];
  const flags = ["--use-fake-device-for-media-stream", "--deny-permission-prompts"];
  const { page } = await open(t, words, flags, { assets: ["--web-assets", folder], allowed: /503/ });
  await page.click("#webcam");
  await says(page, "The camera was refused.");
  await page.context().grantPermissions(["camera"]);
  await page.click("#webcam");
  await says(page, /@mediapipe.hands.*cannot be read/);
  assert.equal(await page.textContent("#webcam"), "Enable webcam");
  await page.getByText("arm.bvh").first().click();
  await says(page, "has no hand with five fingers");
  assert(await page.isDisabled("#webcam"));
});
