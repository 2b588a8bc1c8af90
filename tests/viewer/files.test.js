// Who may use the page, how files reach it, and what outlives a reload or a restart.

import assert from "node:assert/strict";
import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { download, drag, evaluated, farthest, joints, myoform, onScreen, points, press, textFile } from "./actions.js";
import { arrive, external, launchBrowser, repository, scratchFolder, serve, settle, visit } from "./harness.js";

const ARM = repository("tests/data/formats/arm.bvh");
const COURSE = repository("tests/data/formats/course");
const AWAY = /WebSocket connection/;

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

const view = async (t, words) => visit(t, browser, (await serve(t, words)).url);
const opened = (page, name) => page.locator("#files [aria-selected=true]", { hasText: name }).waitFor();
const listed = (page) => page.locator("#files .row").allTextContents();

test("without the key nothing is shown, and the browser's own address works once", async (t) => {
  const PATH = scratchFolder(t);
  const launched = join(PATH, "address");
  writeFileSync(join(PATH, "xdg-open"), `#!/bin/sh\nprintf %s "$1" >${launched}\n`, { mode: 0o755 });
  const { url } = await serve(t, [ARM], { env: { PATH }, opens: true });
  for (let tries = 0; !existsSync(launched) || !readFileSync(launched, "utf8"); tries++)
    assert(await sleep(50, tries < 200));
  const once = readFileSync(launched, "utf8");
  assert.notEqual(once, url);
  const page = await visit(t, browser, once);
  assert.equal(new URL(page.url()).hash, "");
  await page.reload();
  await arrive(page);

  const other = await browser.newPage();
  t.after(() => other.close());
  for (const address of [new URL(url).origin, once]) {
    await other.goto("about:blank");
    await other.goto(address);
    await other.getByText("Only the person who started the viewer").waitFor();
    assert.deepEqual(await listed(other), []);
  }
  await other.goto(url);
  await opened(other, "arm.bvh");
});

test("a folder that is held over the picture opens when it is dropped, and its mesh is saved", async (t) => {
  const page = await view(t, [ARM]);
  const input = await page.context().newCDPSession(page);
  const data = { items: [], files: [COURSE], dragOperationsMask: 1 };
  await input.send("Input.dispatchDragEvent", { type: "dragEnter", x: 100, y: 300, data });
  for (let x = 200; x <= 600; x += 40) {
    await input.send("Input.dispatchDragEvent", { type: "dragOver", x, y: 300, data });
    await settle(page);
    assert(await page.locator("body.dropping").count(), `the hint is gone at ${x}`);
  }
  await input.send("Input.dispatchDragEvent", { type: "drop", x: 600, y: 300, data });
  await opened(page, "course/skin.config");
  const shown = await points(page);
  await press(page, "Export");
  const saved = [...readFileSync(await download(page, "#save-mesh"), "utf8").matchAll(/^v (.*)/gm)];
  assert(
    farthest(
      saved.flatMap(([, line]) => line.split(" ").map(Number)),
      shown,
    ) < 1e-6,
  );

  await page.click("#files .row");
  await opened(page, "arm.bvh");
  await page.setInputFiles("#folder-files", COURSE);
  await opened(page, "course/skin.config");
  assert.deepEqual(await listed(page), ["arm.bvh", "course/skin.config"]);
});

test("a damaged file stops no other, and one that has changed is named", async (t) => {
  const page = await view(t, [ARM]);
  const [bad, good] = ["bad.bvh", "good.bvh"].map((name) => join(scratchFolder(t), name));
  writeFileSync(bad, "HIERARCHY\nnonsense");
  copyFileSync(ARM, good);
  await page.setInputFiles("#open-files", [bad, good]);
  await opened(page, "good.bvh");
  assert.match(await page.textContent(".notice.error"), /bad\.bvh: line/);
  await page.reload();
  await arrive(page);
  await opened(page, "good.bvh");

  writeFileSync(good, `${readFileSync(ARM, "utf8")}\n`);
  await page.getByText("good.bvh").first().click();
  await page.getByText("good.bvh: it has been saved again").waitFor();
  await page.setInputFiles("#open-files", good);
  await page.locator(".notice").waitFor({ state: "detached" });
  assert.deepEqual(await listed(page), ["arm.bvh", "good.bvh"]);
});

test("a dragged pose outlives a reload and a restart, and other files replace the list", async (t) => {
  const human = external(t, "data/gltf/makehuman_arkit52.glb");
  if (!human) return;
  const server = await serve(t, [ARM, human]);
  const page = await visit(t, browser, server.url, AWAY);
  await page.keyboard.press("e");
  await page.getByText("makehuman").first().click();
  await opened(page, "makehuman");
  const rest = await joints(page);
  const hand = await page.evaluate(() => window.app.character.joints.findIndex(({ name }) => name === "LeftHand"));
  // Out of reach and back, which leaves a pose that no single solve gives.
  await drag(page, await onScreen(page, hand), [150, -120]);
  await settle(page);
  const ring = await page.locator(".handle.pinned").boundingBox();
  await drag(page, [ring.x + 10, ring.y + 10], [-190, 60]);
  const posed = await joints(page);
  assert(farthest(posed, rest) > 0.1);
  const viewpoint = () => page.evaluate(() => window.stage.viewpoint.flat());
  const camera = await viewpoint();

  await page.reload();
  await arrive(page);
  assert(farthest(await joints(page), posed) < 1e-4, "after a reload");
  await server.stop();
  await page.getByText("Reconnecting").waitFor();
  await page.evaluate(() => (window.before = window.app.character));
  const second = await serve(t, [human, ARM], { port: server.port });
  await page.waitForFunction(() => window.before !== window.app.character);
  assert(farthest(await joints(page), posed) < 1e-4, "after a restart");
  assert(farthest(await viewpoint(), camera) < 1e-6);

  await second.stop();
  await serve(t, [join(COURSE, "skin.config")], { port: server.port });
  await opened(page, "skin.config");
  assert.deepEqual(await listed(page), ["course/skin.config"]);
});

test("capture pauses on a frame, stands on the floor, and fills the view throughout", async (t) => {
  const takes = ["bandai_walk", "cmu_77_17", "rokoko_jesse_dance"].map((name) => external(t, `data/bvh/${name}.bvh`));
  const mage = external(t, "data/gltf/KayKit_Mage.glb");
  if (!mage || !takes.every(Boolean)) return;
  const page = await view(t, [...takes, mage]);
  await page.click("#play");
  await page.locator("#position", { hasNotText: /^0 / }).waitFor();
  await page.click("#play");
  const frame = String(parseInt(await page.textContent("#position")));
  assert(farthest(await joints(page), evaluated(takes[0], "--frame", frame).joints) < 1e-3);

  for (const index of [0, 1, 2, 3]) {
    await page.locator("#files .row").nth(index).click();
    await page.locator(`#files .row:nth-child(${index + 1})[aria-selected=true]`).waitFor();
    if (index === 3) {
      await press(page, "Motion");
      await page.selectOption("#motion-take", "bandai_walk.bvh");
      await page.uncheck("#beside");
    }
    const seen = await page.evaluate(async () => {
      const { app, stage } = window;
      const { start, first, frames, step } = app.clip;
      const seen = [];
      for (let frame = first; frame < frames; frame += Math.ceil(frames / 10)) {
        await app.inTurn(() => ((app.inputs.time = start + frame * step), app.fetchFrame()));
        stage.camera.updateMatrixWorld();
        const { min, max } = stage.figures[0].bounds();
        const middle = min.clone().lerp(max, 0.5);
        const [low, high] = [min, max].map(({ y }) => middle.clone().setY(y).project(stage.camera));
        const [left, right] = [min, max].map(({ x }) => middle.clone().setX(x).project(stage.camera));
        seen.push({
          floor: min.y,
          size: Math.max(high.y - low.y, right.x - left.x) / 2,
          out: Math.max(-low.y, high.y, Math.abs(low.x)),
        });
      }
      return seen;
    });
    const figures = (key) => seen.map((own) => own[key]);
    const says = `${index}: ${JSON.stringify(seen)}`;
    assert(Math.abs(Math.min(...figures("floor"))) < 0.05, says);
    assert(Math.max(...figures("size")) > 0.5 && Math.max(...figures("out")) < 1.1, says);
  }
});

test("a comparison pairs like joints, as `diff` does, and its list names the file of its result", async (t) => {
  const takes = ["cmu_12_01_walk", "bandai_walk"].map((name) => external(t, `data/bvh/${name}.bvh`));
  if (!takes.every(Boolean)) return;
  const page = await view(t, [takes[0]]);
  await press(page, "Compare");
  await page.setInputFiles("#compare-with-files", takes[1]);
  await page.getByText('"LeftLeg" is named "LowerLeg_L"').waitFor();
  const shown = await page.locator("#differences span").allTextContents();
  assert.throws(
    () => myoform("diff", ...takes),
    ({ stdout }) => stdout.replace(/^.{8}/gm, "").trim() === shown.join("\n"),
  );
  const chosen = () => page.textContent("#compare-with :checked");
  assert.equal(await chosen(), "bandai_walk.bvh");

  await page.setInputFiles("#compare-with-files", textFile("bad.bvh", "nonsense"));
  await page.locator(".notice.error").waitFor();
  assert.deepEqual([await chosen(), await page.textContent("#differences")], ["Nothing", ""]);
  await page.selectOption("#compare-with", "bandai_walk.bvh");
  await page.getByText("and bandai_walk.bvh").waitFor();
  assert.equal(await page.textContent("#notices"), "");
});

test("search, the space bar, a pan from a handle, and a narrow window", async (t) => {
  const page = await view(t, [join(COURSE, "skin.config"), ARM]);
  const found = async (text) => (
    await page.fill("#filter", text),
    page.locator("#tree .row:visible small").allTextContents()
  );
  const name = await page.evaluate(() => window.app.jointName(1));
  assert.deepEqual([await found("1"), await found(`${name} `), await found("none")], [["1"], ["1"], []]);
  assert(await page.isVisible("#no-joint"));

  const ring = await page.locator(".handle").first().boundingBox();
  await drag(page, [ring.x + 10, ring.y + 10], [40, 0], "right");
  await settle(page);
  assert.equal(await page.locator(".handle.pinned").count(), 0);
  assert((await page.locator(".handle").first().boundingBox()).x > ring.x + 20, "the camera pans");

  await page.getByText("arm.bvh").first().click();
  await opened(page, "arm.bvh");
  await page.locator("#loop").press(" ");
  assert.deepEqual([await page.isChecked("#loop"), await page.getAttribute("#play", "aria-pressed")], [false, "false"]);

  await page.setViewportSize({ width: 520, height: 600 });
  const edges = await page.$$eval("#tabs button", (tabs) => tabs.map((tab) => tab.getBoundingClientRect().right));
  assert(edges.length === 8 && Math.max(...edges) <= 520);
});
