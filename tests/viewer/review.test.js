// Reviewing a rig in the page, against what the command line gives.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { coloursAt, download, evaluated, farthest, joints, myoform, pickJoint, points, press } from "./actions.js";
import { redOverBlue, writeLargeFace, writeSquares } from "./gltf.js";
import { external, launchBrowser, repository, scratchFolder, serve, settle, visit } from "./harness.js";

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

const view = async (t, words) => visit(t, browser, (await serve(t, words)).url);
const ARM = repository("tests/data/formats/arm.bvh");
const HUMAN = "data/gltf/makehuman_arkit52.glb";

/** The indices of the vertices whose paint differs from that of most. */
async function paintedVertices(page) {
  await settle(page);
  return page.evaluate(() => {
    const { array, count } = window.stage.figures[0].surfaces[0].geometry.attributes.color;
    const reds = Array.from({ length: count }, (_, vertex) => array[3 * vertex]);
    const usual = reds.toSorted((a, b) => a - b)[count >> 1];
    return reds.flatMap((red, vertex) => (red === usual ? [] : [vertex]));
  });
}

test("textures, colours and clay are drawn, also on a mirrored node and with an image missing", async (t) => {
  const path = join(scratchFolder(t), "squares.gltf");
  writeSquares(path, redOverBlue());
  const page = await view(t, [path]);
  const places = [
    [-0.5, 0.75, 0],
    [-0.5, 0.25, 0],
    [-1.5, 0.5, 0],
    [-2.5, 0.5, 0],
  ];
  const strongest = (colour) => colour.findIndex((own) => own > 0.5 * (colour[0] + colour[1] + colour[2]));
  assert.deepEqual((await coloursAt(page, places)).map(strongest), [0, 2, 0, 1]);
  await page.keyboard.press("m");
  assert.deepEqual((await coloursAt(page, places)).map(strongest), [-1, -1, -1, -1]);
});

test("an FBX keeps its UV seams, and its vertices are those of `eval`", async (t) => {
  const path = external(t, "data/fbx/maya_kenney_character_7700_binary.fbx");
  if (!path) return;
  const page = await view(t, [path]);
  const [shown, expected] = [await points(page), evaluated(path, "--frame", "0").points];
  assert(farthest(shown.slice(0, expected.length), expected) < 1e-4);
  const { copies } = await page.evaluate(() => window.app.character.meshes[0]);
  const places = new Set(expected.map((_, at) => String(shown.slice(at, at + 3))));
  assert(copies > 0 && places.has(String(shown.slice(-3))));
});

test("a retarget is shown as source, raw and cleaned, and its map is corrected and saved", async (t) => {
  const [human, walk] = [HUMAN, "data/bvh/bandai_walk.bvh"].map((path) => external(t, path));
  if (!human || !walk) return;
  const page = await view(t, [human, "--motion", walk]);
  await page.keyboard.press("e");
  await press(page, "Motion");
  await page.locator("#timeline").fill("50");
  const played = (...more) => evaluated(human, "--motion", walk, "--frame", "50", ...more).joints;
  const cleaned = played();
  assert(farthest(await joints(page, 0), cleaned) < 1e-5);
  assert(farthest(await joints(page, 1), played("--no-clean")) < 1e-5);
  assert(farthest(await joints(page, 1), cleaned) > 0.005);
  assert(farthest(await joints(page, 2), evaluated(walk, "--frame", "50").joints) < 1e-3);
  assert.deepEqual(await page.locator(".caption").allTextContents(), ["Cleaned", "Raw", "bandai_walk.bvh"]);

  // For each row of the marks, the share that is blue and the share that is red.
  const marks = () =>
    page.$eval("#marks", (canvas) =>
      [0, 1, 2].map((row) => {
        const { data } = canvas.getContext("2d").getImageData(0, row, canvas.width, 1);
        return [2, 0].map(
          (channel) => data.filter((value, at) => at % 4 === channel && value > 200).length / canvas.width,
        );
      }),
    );
  const [[left], [right], [, remaining]] = await marks();
  assert(
    Math.min(left, right) > 0.4 && Math.max(left, right) < 0.8 && remaining === 0,
    `${left} ${right} ${remaining}`,
  );
  await page.selectOption("#clip", "Raw");
  assert((await marks())[2][1] > 0.1, "the raw clip overlaps");
  await page.selectOption("#clip", "Cleaned");

  await page.getByLabel("Head follows").selectOption("Hand_L");
  await page.locator(".pair.held").waitFor();
  const map = join(scratchFolder(t), "map.json");
  copyFileSync(await download(page, "#save-map"), map);
  assert.deepEqual(JSON.parse(readFileSync(map, "utf8")).joints, { Head: "Hand_L" });
  const mapped = evaluated(human, "--motion", walk, "--frame", "50", "--map", map).points;
  assert(farthest(await points(page), mapped) < 1e-5);

  await page.getByLabel("Head follows").selectOption("auto");
  await page.locator(".pair.held").waitFor({ state: "detached" });
  assert(farthest(await points(page), mapped) > 0.01);
  await page.setInputFiles("#open-files", map);
  await page.locator(".pair.held").waitFor();
  assert(farthest(await points(page), mapped) < 1e-5);
});

test("a correction of the map stays with its joint when the file is edited and read again", async (t) => {
  const [path, text] = [join(scratchFolder(t), "arm.bvh"), readFileSync(ARM, "utf8")];
  const names = [...text.matchAll(/JOINT (.*)/g)].map(([, name]) => name.trim());
  writeFileSync(path, text);
  const page = await view(t, [path, "--motion", ARM]);
  await press(page, "Motion");
  await page.getByLabel(`${names[0]} follows`).selectOption("null");
  await page.locator(".pair.held").waitFor();
  writeFileSync(path, text.replace("JOINT", "JOINT Added\n{\nOFFSET 0 1 0\nCHANNELS 0\n}\nJOINT"));
  await page.click("#files .row");
  await page.getByLabel("Added follows").waitFor();
  assert.deepEqual(await page.locator(".pair.held .name").allTextContents(), [names[0]]);
});

test("a VRM 0, which is stored facing backwards, faces the camera, and the same way as a motion", async (t) => {
  const [path, walk] = ["data/characters/godette.vrm", "data/bvh/freebvh.bvh"].map((path) => external(t, path));
  if (!path || !walk) return;
  const page = await view(t, [path]);
  const isFacing = async (index) => {
    await settle(page);
    return page.evaluate((index) => {
      const figure = window.stage.figures[index];
      const x = (name) => figure.jointPosition(figure.character.joints.findIndex((own) => name.test(own.name))).x;
      return x(/^hand\.l|LeftHand$/) > x(/^hand\.r|RightHand$/);
    }, index);
  };
  assert(await isFacing(0));
  await page.keyboard.press("e");
  await page.setInputFiles("#motion-take-files", walk);
  await page.locator(".caption").first().waitFor();
  assert.equal(await isFacing(0), await isFacing(2));
});

test("skeletons that cannot be matched still open, to be mapped", async (t) => {
  const page = await view(t, [repository("tests/data/formats/course/skin.config"), "--motion", ARM]);
  await press(page, "Motion");
  assert.match(await page.textContent("#motion-notes"), /cannot be matched without a map/);
  await page.locator("#map select").first().selectOption({ index: 2 });
  await page.locator("#clip :checked", { hasText: "Retargeted" }).waitFor({ state: "attached" });
});

test("a facial take plays, a slider overrides the clip, and a finding poses the face", async (t) => {
  const [human, take] = [HUMAN, "data/faces/live_link_take.csv"].map((path) => external(t, path));
  if (!human || !take) return;
  const sliders = repository("examples/arkit52.json");
  const page = await view(t, [human, sliders]);
  await page.keyboard.press("e");
  await press(page, "Shapes");
  const jaw = () => page.evaluate(() => new Map(window.app.frame.shapes).get("jawOpen"));
  await page.locator("#timeline").fill("30");
  await settle(page);
  assert((await jaw()) > 0.05, "the clip opens the jaw");
  await page.getByRole("slider", { name: "jaw", exact: true }).fill("1");
  await settle(page);
  assert.equal(await jaw(), 1);
  const { y, height } = await page.locator("#active").boundingBox();
  assert(y + height < 610, "the active shapes are in view");

  await page.selectOption("#clip", "Stored pose");
  await page.locator("#active div", { hasText: /^jawOpen1/ }).click();
  const [rest, open] = [[], ["--set", "jawOpen=1"]].map((more) => evaluated(human, "--time", "0", ...more).points);
  const moves = (vertex) => [0, 1, 2].some((axis) => rest[3 * vertex + axis] !== open[3 * vertex + axis]);
  const reached = await paintedVertices(page);
  assert(reached.length > 100 && reached.every(moves));
  await press(page, "Pose");
  await press(page, "Reset pose");

  await page.setInputFiles("#open-files", human);
  await page.locator("#files .row:nth-child(2)[aria-selected=true]").waitFor();
  await page.setInputFiles("#open-files", take);
  await press(page, "Face");
  await page.getByText("It plays 52").waitFor();
  await page.locator("#timeline").fill("300");
  assert(farthest(await points(page), evaluated(human, "--face", take, "--frame", "300").points) < 1e-5);

  await page.click("#audit");
  const findings = JSON.parse(myoform("simplex", "audit", human, "--face", take, "--json"));
  await page.locator("#findings .row").first().click();
  const rows = await page.locator("#findings .row").allTextContents();
  assert.deepEqual(
    rows,
    findings.slice(0, 100).map(({ shape, score }) => shape + score.toFixed(1)),
  );
  const [shown, broken] = [await points(page), await paintedVertices(page)];
  assert.deepEqual(Object.fromEntries(await page.evaluate(() => window.app.frame.shapes)), findings[0].sliders);
  const isNear = (vertex) => Math.hypot(...findings[0].centre.map((at, axis) => at - shown[3 * vertex + axis])) < 0.05;
  assert(broken.length > 3 && broken.every(isNear));
});

test("turning a joint fires its corrective as `--rotate` does, and the stretch shows there", async (t) => {
  const folder = scratchFolder(t);
  const [rig, sculpt] = ["arm.myo", "bulge.obj"].map((name) => join(folder, name));
  const human = external(t, HUMAN);
  if (!human) return;
  const turn = (degrees) => ["--rotate", `LeftForeArm=${degrees},0,0`];
  myoform("compile", human, "-o", rig);
  myoform("eval", rig, ...turn(-90), "-o", sculpt);
  const lift = (line, x, y, z) => (x > 0.3 && y > 1 ? `v ${x} ${Number(y) + 0.01} ${z}` : line);
  writeFileSync(sculpt, readFileSync(sculpt, "utf8").replace(/^v (\S+) (\S+) (\S+)/gm, lift));
  myoform("corrective", "add", rig, sculpt, ...turn(-90));

  const page = await view(t, [rig]);
  await page.keyboard.press("e");
  await page.keyboard.press("x");
  await page.selectOption("#clip", "Stored pose");
  assert.deepEqual(await paintedVertices(page), []);
  await pickJoint(page, "LeftForeArm");
  assert.match(await page.textContent("#correctives"), /^bulge-?0\.000/);
  await page.locator("#turn-x").fill("-90");
  await page.locator("#correctives", { hasText: "bulge1.000" }).waitFor();
  await page.locator("#turn-x").fill("-50");
  const shown = await points(page);
  assert(farthest(shown, evaluated(rig, ...turn(-50)).points) < 1e-5);
  const stretched = await paintedVertices(page);
  // The file has a stray weight on its other hand, which shows too.
  const rest = evaluated(rig).points;
  const at = (points, vertex) => points.slice(3 * vertex, 3 * vertex + 3);
  const moved = [...Array(rest.length / 3).keys()].filter((own) => farthest(at(rest, own), at(shown, own)) > 1e-5);
  const isNearMove = (vertex) => moved.some((other) => farthest(at(rest, vertex), at(rest, other)) < 0.03);
  assert(stretched.length > 20 && stretched.every(isNearMove));
});

test("on a rig of 150 sliders, 1,100 shapes and 100,000 vertices, frames are skipped and not queued", async (t) => {
  const [source, rig] = ["face.gltf", "face.myo"].map((name) => join(scratchFolder(t), name));
  const sliders = writeLargeFace(source);
  myoform("simplex", "build", source, "--correctives", "-o", rig);
  const page = await view(t, [rig]);
  await press(page, "Shapes");
  const { sent, mostWaiting, moves } = await page.evaluate(async () => {
    const { app } = window;
    const [ask, inputs] = [app.ask.bind(app), [...document.querySelectorAll("#sliders input")]];
    let [sent, waiting, mostWaiting] = [0, 0, 0];
    app.ask = (request) => {
      [sent, mostWaiting] = [sent + 1, Math.max(mostWaiting, ++waiting)];
      return ask(request).finally(() => waiting--);
    };
    for (const [index, slider] of inputs.entries()) {
      slider.value = "0.5";
      slider.dispatchEvent(new Event("input"));
      if (index % 50 === 0) await new Promise(requestAnimationFrame);
    }
    await app.inTurn(async () => {});
    return { sent, mostWaiting, moves: inputs.length };
  });
  assert(moves === 150 && mostWaiting === 1 && sent <= 4, `${sent} requests, ${mostWaiting} at once`);
  const settings = sliders.flatMap((name) => ["--set", `${name}=0.5`]);
  assert(farthest(await points(page), evaluated(rig, ...settings).points) < 1e-4);
  assert.match(await page.textContent("#active-count"), /60 of 1,100/);
});
