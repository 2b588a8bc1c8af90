// What the tests do in the page and read from it, and the command line's answers to compare with.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { MYOFORM, settle } from "./harness.js";

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const textFile = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

/** The points that are on screen. */
export async function points(page, mesh = 0, figure = 0) {
  await settle(page);
  const read = ([mesh, figure]) =>
    window.stage.figures[figure].surfaces[mesh].geometry.attributes.position.array.join();
  return (await page.evaluate(read, [mesh, figure])).split(",").map(Number);
}

export function farthest(a, b) {
  assert(a.length > 0 && a.length === b.length, `${a.length} numbers against ${b.length}`);
  return a.reduce((most, value, index) => Math.max(most, Math.abs(value - b[index])), 0);
}

export function onScreen(page, joint) {
  return page.evaluate((joint) => {
    const { stage } = window;
    const { x, y } = stage.toScreen(stage.figures[0].jointPosition(joint));
    return [x + stage.canvas.getBoundingClientRect().left, y];
  }, joint);
}

export async function download(page, button) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.click(button)]);
  return file.path();
}

export const myoform = (...words) =>
  execFileSync(MYOFORM, words, { encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });

/** What `myoform eval` gives: the first mesh's points, and every joint's position. */
export function evaluated(...words) {
  const { meshes, joints } = JSON.parse(myoform("eval", "--json", ...words));
  return { points: meshes[0]?.positions.flat(), joints: joints.flatMap(({ position }) => position) };
}

/** The positions of a figure's joints in its file's world, without End Sites. */
export async function joints(page, figure = 0) {
  await settle(page);
  return page.evaluate((index) => {
    const figure = window.stage.figures[index];
    const place = ({ tip }, joint) => (tip ? [] : figure.toFile(figure.jointPosition(joint)).toArray());
    return figure.character.joints.flatMap(place);
  }, figure);
}

export const pickJoint = (page, name) =>
  page
    .getByRole("treeitem")
    .filter({ has: page.getByText(name, { exact: true }) })
    .click();

export async function drag(page, [x, y], [right, down], button = "left") {
  await page.mouse.move(x, y);
  await page.mouse.down({ button });
  await page.mouse.move(x + right, y + down, { steps: 2 });
  await page.mouse.up({ button });
}

/** The red, green and blue that are drawn at each point of the file's world. */
export async function coloursAt(page, places) {
  await settle(page);
  return page.evaluate((places) => {
    const { stage } = window;
    const { clientWidth, clientHeight } = stage.canvas;
    const pixels = stage.capture(clientWidth, clientHeight);
    return places.map((place) => {
      const { x, y } = stage.toScreen(stage.figures[0].toWorld(stage.camera.position.clone().fromArray(place))).floor();
      return [...pixels.subarray(4 * (y * clientWidth + x)).subarray(0, 3)];
    });
  }, places);
}
