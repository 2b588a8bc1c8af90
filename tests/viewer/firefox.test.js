// The main paths, in Firefox.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { coloursAt, drag, evaluated, farthest, joints, points, press } from "./actions.js";
import { redOverBlue, writeSquares } from "./gltf.js";
import { arrive, external, launchFirefox, repository, scratchFolder, serve, visit } from "./harness.js";

let browser;
before(async () => (browser = await launchFirefox()));
after(() => browser.close());

test("Firefox shows textures, poses, keeps the pose through a reload, and reviews a motion and a face", async (t) => {
  const paths = ["gltf/makehuman_arkit52.glb", "bvh/bandai_walk.bvh", "faces/live_link_take.csv"];
  const [human, walk, take] = paths.map((path) => external(t, `data/${path}`));
  if (!human || !walk || !take) return;
  const squares = join(scratchFolder(t), "squares.gltf");
  writeSquares(squares, redOverBlue());
  const { url } = await serve(t, [squares, repository("tests/data/formats/course/skin.config")]);
  const page = await visit(t, browser, url);
  const [[red, , little], [less, , blue]] = await coloursAt(page, [
    [-0.5, 0.75, 0],
    [-0.5, 0.25, 0],
  ]);
  assert(red > 2 * little && blue > 2 * less);

  await page.setInputFiles("#open-files", human);
  await page.getByText("31 joints").waitFor();
  await page.locator("#timeline").fill("10");
  const rest = await points(page);
  assert(farthest(rest, evaluated(human, "--frame", "10").points) < 1e-5);
  const ring = await page.locator(".handle").nth(1).boundingBox();
  await drag(page, [ring.x + 10, ring.y + 10], [30, -40]);
  const posed = await points(page);
  assert(farthest(posed, rest) > 0.05);
  await page.reload();
  await arrive(page);
  assert(farthest(await points(page), posed) < 1e-4);
  await press(page, "Reset pose");

  await page.setInputFiles("#motion-take-files", walk);
  await page.locator(".caption").first().waitFor();
  await page.setInputFiles("#face-take-files", take);
  await page.getByText("It plays 52").waitFor({ state: "attached" });
  await page.locator("#timeline").fill("50");
  const expected = evaluated(human, "--motion", walk, "--face", take, "--frame", "50");
  assert(farthest(await points(page), expected.points) < 1e-5 && farthest(await joints(page), expected.joints) < 1e-5);
  await press(page, "Face");
  await page.click("#audit");
  await page.locator("#findings .row").first().waitFor();
  assert.equal(await page.textContent("#notices"), "");
});
