// The page, used with mouse and keys in Chromium.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { download, farthest, onScreen, points, press, textFile } from "./actions.js";
import { external, frameCount, launchBrowser, repository, scratchFolder, serve, settle, visit } from "./harness.js";

const ARM = repository("tests/data/formats/arm.bvh");
const COURSE = repository("tests/data/formats/course");

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

const view = async (t, words, options) => visit(t, browser, (await serve(t, words, options)).url);

test("a CMU take opens by dialog, plays, and names the joint under the pointer", async (t) => {
  const take = external(t, "data/bvh/cmu_12_01_walk.bvh");
  if (!take) return;
  const page = await view(t, [ARM]);
  await page.setInputFiles("#open-files", take);
  await page.getByText("31 joints").waitFor();
  await page.locator("#timeline").fill("100");

  await press(page, "Next frame (→)");
  assert.match(await page.textContent("#position"), /^101 \//);
  await settle(page);
  await page.mouse.move(...(await onScreen(page, 3)));
  assert.equal(await page.textContent("#tooltip"), "3 LeftLeg");

  const [before] = await onScreen(page, 0);
  await page.locator("#timeline").fill("400");
  await settle(page);
  assert(Math.abs((await onScreen(page, 0))[0] - before) < 5, "the camera follows the root");
  await page.keyboard.press(" ");
  await page.locator("#position", { hasNotText: "400 /" }).waitFor();
});

test("the armadillo's mesh follows a dragged handle, with each method", async (t) => {
  const config = external(t, "data/skin-config/armadillo/skin.config");
  if (!config) return;
  const page = await view(t, [config, "p", "d"]);
  assert.match(await page.textContent("#methods"), /Pseudo-inverse IK.*DQS/);
  const rest = await points(page);
  const joint = Number(await page.locator(".handle").first().getAttribute("data-joint"));
  const [x, y] = await onScreen(page, joint);
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + 10, y - 40, { steps: 3 });
  await page.mouse.up();
  for (const method of ["Pseudo-inverse", "Tikhonov", "Kernel", "Constrained"]) {
    await press(page, method);
    assert(farthest(await points(page), rest) > 0.1, method);
    const [nowX, nowY] = await onScreen(page, joint);
    assert(Math.hypot(nowX - x - 10, nowY - y + 40) < 3, method);
    assert.match(await page.textContent("#methods"), new RegExp(method));
  }
  await page.keyboard.press("0");
  assert.equal(farthest(await points(page), rest), 0);
});

test("a hand dragged into the chest stops there, and releasing a foot moves nothing else", async (t) => {
  const human = external(t, "data/gltf/makehuman_arkit52.glb");
  if (!human) return;
  const page = await view(t, [human]);
  const found = await page.evaluate(async () => {
    const { app } = await import("/main.js");
    app.inputs.clip = null;
    const [leftHand, rightHand, foot, head] = ["LeftHand", "RightHand", "LeftFoot", "Head"].map((name) =>
      app.character.joints.findIndex((joint) => joint.name === name),
    );
    const solve = async () => {
      const { payload, payloadAt, settled, status } = await app.ask(app.poseRequest());
      const rows = new Float32Array(payload, payloadAt, 12 * app.character.joints.length);
      return {
        settled,
        status,
        at: app.character.joints.map((_, joint) => [3, 7, 11].map((x) => rows[12 * joint + x])),
      };
    };
    const rest = async () => {
      for (let solves = 0; solves < 120; solves++) if ((await solve()).settled) return solve();
      throw new Error("the pose does not come to rest");
    };
    const moved = (a, b, joint) => Math.hypot(...a.at[joint].map((x, axis) => x - b.at[joint][axis]));
    const stored = await solve();
    let [last, step] = [stored, 0];
    const drag = async (joint, from, to) => {
      for (let part = 0; part <= 100; part++) {
        app.inputs.goals.set(
          joint,
          from.map((x, axis) => x + ((to[axis] - x) * part) / 100),
        );
        const now = await solve();
        [last, step] = [now, Math.max(step, ...now.at.map((_, joint) => moved(now, last, joint)))];
      }
      return (last = await rest());
    };
    await drag(rightHand, stored.at[rightHand], [0.05, 1.2, 0.25]);
    const inside = await drag(rightHand, [0.05, 1.2, 0.25], [0.05, 1.2, 0]);
    await drag(rightHand, [0.05, 1.2, 0], [0.2, 1.2, 0.6]);
    const leaning = await drag(foot, stored.at[foot], [0.2, 0.3, 0.1]);
    app.inputs.goals.delete(foot);
    const released = await rest();
    return {
      step,
      status: inside.status,
      pushed: Math.max(moved(stored, inside, head), moved(stored, inside, leftHand)),
      leant: moved(stored, leaning, head),
      released: Math.max(moved(leaning, released, head), moved(stored, released, foot)),
    };
  });
  const { step, status, pushed, leant, released } = found;
  assert(
    step < 0.025 && status === "short" && pushed < 1e-6 && leant > 0.02 && released < 0.005,
    JSON.stringify(found),
  );
});

test("the demo figure: sliders, plot, weights, spheres, handles and both skins", async (t) => {
  const page = await view(t);
  await page.selectOption("#clip", "Stored pose");
  const rest = await points(page, 1);
  await press(page, "Shapes");
  await page.getByRole("slider", { name: "jawOpen" }).fill("1");
  await page.getByRole("slider", { name: "smile" }).fill("1");
  assert(farthest(await points(page, 1), rest) > 0.01);
  assert.match(await page.textContent("#active"), /jawOpen_smile1\.000/);
  const brightness = (x, y) =>
    page.$eval("#plot", (plot, at) => plot.getContext("2d").getImageData(...at, 1, 1).data[0], [x, y]);
  assert((await brightness(490, 40)) > (await brightness(100, 300)) + 150, "the combo peaks where both sliders do");

  await press(page, "Pose");
  await page.getByRole("treeitem").filter({ hasText: "LeftForeArm" }).click();
  await press(page, "Add handle");
  assert.match(await page.textContent("#handles"), /LeftForeArm/);
  await page.keyboard.press("h");
  await page.check("#spheres");
  await settle(page);
  const [colours, spheres] = await page.evaluate(() => {
    const [{ surfaces, spheres }] = window.stage.figures;
    return [new Set(surfaces[0].geometry.attributes.color.array).size, spheres.count];
  });
  assert(colours > 20 && spheres > 20, `${colours} colours, ${spheres} spheres`);
  await page.uncheck("#spheres");

  await press(page, "Side by side");
  assert(farthest(await points(page, 0, 0), await points(page, 0, 1)) < 1e-5);
  await page.locator("#twist").fill("170");
  assert(farthest(await points(page, 0, 0), await points(page, 0, 1)) > 0.01, "LBS collapses under twist");

  await press(page, "Export");
  const saved = [...readFileSync(await download(page, "#save-other-mesh"), "utf8").matchAll(/^v (.*)/gm)];
  const dual = await points(page, 0, 1);
  assert(farthest(saved.flatMap(([, line]) => line.split(" ").map(Number)).slice(0, dual.length), dual) < 1e-6);
  await press(page, "Pose");

  const unmushed = await points(page, 0, 0);
  await page.locator("#mush").fill("20");
  assert(farthest(await points(page, 0, 0), unmushed) > 0.001, "the mush acts");
  assert.match(await page.textContent("#methods"), /delta mush/);
});

test("exports hold every frame, and can be cancelled", async (t) => {
  const page = await view(t, [ARM]);
  await press(page, "Export");
  await page.fill("#width", "161");
  await page.fill("#height", "120");
  const frames = await page.evaluate(() => window.app.clip.frames);
  assert(frames > 1);
  for (const format of ["MP4", "WebM", "GIF"]) {
    await press(page, format);
    assert.equal(frameCount(await download(page, "#start-export")), frames, format);
  }
  await press(page, "PNG");
  await page.fill("#first", "1");
  const archive = readFileSync(await download(page, "#start-export"), "latin1");
  assert.equal(archive.split("\x89PNG").length - 1, frames - 1);
  assert.equal(archive.match(/frame_\d+/)[0], "frame_0001");
  await page.fill("#rate", "12");
  await press(page, "GIF");
  await press(page, "PNG");
  assert.equal(await page.inputValue("#rate"), "12");

  await page.fill("#rate", "1000");
  await page.fill("#width", "2000");
  page.on("download", () => assert.fail("a cancelled export was saved"));
  await page.click("#start-export");
  await press(page, "Cancel");
  await settle(page);
  assert.equal(await page.textContent("#notices"), "");
});

test("without ffmpeg, the page says so and offers GIF", async (t) => {
  const page = await view(t, [ARM], { env: { PATH: scratchFolder(t) } });
  await press(page, "Export");
  assert(await page.getByText("need ffmpeg").isVisible());
  assert(await page.getByRole("button", { name: "MP4" }).isDisabled());
  assert.match(readFileSync(await download(page, "#start-export"), "latin1"), /^GIF89a/);
});

test("a format is offered only if ffmpeg has its encoder", async (t) => {
  const PATH = scratchFolder(t);
  writeFileSync(join(PATH, "ffmpeg"), "#!/bin/sh\necho ' V..... libvpx-vp9 VP9'\n", { mode: 0o755 });
  const page = await view(t, [ARM], { env: { PATH } });
  assert.deepEqual(await page.locator("#format :enabled").allTextContents(), ["WebM", "GIF", "PNG"]);
});

test("names stay text, a bad file changes nothing, and differences are marked", async (t) => {
  const page = await view(t, [ARM]);
  const markup = "<img/src=x/onerror=alert(1)>";
  await page.setInputFiles("#open-files", textFile("<i>bad.bvh", "HIERARCHY\nnonsense"));
  assert.match(await page.textContent(".notice.error"), /<i>bad\.bvh: line/);
  await page.keyboard.press("ArrowRight");
  await settle(page);
  assert.equal(await page.title(), "arm.bvh · Myoform");
  assert.equal(await page.locator(".notice").count(), 1);

  const renamed = readFileSync(ARM, "utf8").replace(/JOINT .*/, `JOINT ${markup}`);
  await page.setInputFiles("#open-files", textFile("<b>.bvh", renamed));
  await page.getByRole("treeitem").filter({ hasText: markup }).waitFor();
  await press(page, "Compare");
  await page.selectOption("#compare-with", "arm.bvh");
  await page.getByText("1 difference between <b>.bvh and arm.bvh").waitFor();
  assert.equal(await page.textContent("#tree .differs .name"), markup);
  assert.equal(await page.locator("img").count(), 1, "only the logo");
});

test("keys toggle and step, and input never queues up", async (t) => {
  const page = await view(t, [ARM]);
  for (const key of "awes==?") await page.keyboard.press(key);
  const { display, selected } = await page.evaluate(() => ({
    display: window.app.display,
    selected: window.app.selected,
  }));
  assert.deepEqual(
    [display.axes, display.wireframe, display.mesh, display.skeleton, selected],
    [true, true, false, false, 1],
  );
  assert(await page.getByText("Reset the pose").isVisible());

  const sent = await page.evaluate(async () => {
    const { app } = window;
    const times = [];
    const ask = app.ask.bind(app);
    app.ask = (request) => (times.push(request.time), ask(request));
    for (let time = 1; time <= 100; time++) await app.change((inputs) => (inputs.time = time));
    await app.inTurn(async () => {});
    return times;
  });
  assert.deepEqual([sent.length, sent.at(-1)], [2, 100]);
});

test("two tabs are independent, and a pose outlives the server", async (t) => {
  const config = join(COURSE, "skin.config");
  const server = await serve(t, [config]);
  const refused = /WebSocket connection/;
  const [first, second] = [await visit(t, browser, server.url, refused), await visit(t, browser, server.url, refused)];
  const rest = await points(first);
  await first.keyboard.press("=");
  await first.locator("#twist").fill("90");
  const twisted = await points(first);
  assert(farthest(twisted, rest) > 0.01);
  await press(second, "Reset pose");
  assert.deepEqual(await points(second), rest);

  await server.stop();
  await first.getByText("Reconnecting").waitFor();
  await first.evaluate(() => (window.app.frame = undefined));
  await serve(t, [config], { port: server.port });
  assert.deepEqual(await points(first), twisted);
});

test("a hard edge is drawn hard, and is saved with the file's own vertices", async (t) => {
  const fold = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 1 0 -1\nvn 0 0 1\nvn 1 0 0\nf 1//1 2//1 3//1\nf 2//2 4//2 3//2\n";
  const page = await view(t, [ARM]);
  await page.setInputFiles("#open-files", textFile("fold.obj", fold));
  await page.getByText("4 vertices").waitFor();
  await settle(page);
  const normals = await page.evaluate(() => {
    const { index, attributes } = window.stage.figures[0].surfaces[0].geometry;
    return [...index.array].map((vertex) => attributes.normal.getX(vertex));
  });
  assert(farthest(normals, [0, 0, 0, 1, 1, 1]) < 1e-6, String(normals));
  await press(page, "Export");
  const saved = readFileSync(await download(page, "#save-mesh"), "utf8");
  assert.equal(saved.match(/^v /gm).length, 4);
});
