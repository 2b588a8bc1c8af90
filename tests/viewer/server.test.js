// What needs no browser: the server's guards, how it comes by three.js, and videos that ffprobe reads.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { frameCount, MYOFORM, repository, scratchFolder, serve, WEB_ASSETS } from "./harness.js";

const ARM = [repository("tests/data/formats/arm.bvh")];
const UPGRADE = {
  connection: "upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": Buffer.alloc(16).toString("base64"),
};

function get(port, path, headers = {}) {
  return new Promise((resolve, reject) => {
    const answered = (response, socket) => resolve({ status: response.resume().statusCode, socket });
    request({ host: "127.0.0.1", port, path, headers }, answered).on("upgrade", answered).on("error", reject).end();
  });
}

test("only the viewer's own page is answered, and only with its own files", async (t) => {
  const { port, url } = await serve(t, ARM);
  const cases = [
    [200, "/", {}],
    [200, "/three/build/three.core.js", { host: `localhost:${port}` }],
    [403, "/", { host: `localhost.example:${port}` }],
    [403, "/socket", { ...UPGRADE, origin: "http://elsewhere.example" }],
    [403, "/socket", { ...UPGRADE, origin: "http://127.0.0.1:1" }],
    [403, "/socket", UPGRADE],
    [404, "/three/package.json", {}],
    [404, "/three/../../package.json", {}],
    [404, ARM[0], {}],
  ];
  for (const [status, path, headers] of cases) assert.equal((await get(port, path, headers)).status, status, path);

  const { status, socket } = await get(port, "/socket", { ...UPGRADE, origin: new URL(url).origin });
  assert.equal(status, 101);
  // The head of a binary frame of 256 MiB.
  socket.resume().write(Buffer.from([0x82, 0xff, 0, 0, 0, 0, 0x10, 0, 0, 0, 1, 2, 3, 4]));
  await once(socket, "close");
  assert.equal((await get(port, "/")).status, 200);
});

test("the key is the user's own, and is not trusted once others could read it", async (t) => {
  const env = { XDG_CACHE_HOME: scratchFolder(t) };
  const secret = join(env.XDG_CACHE_HOME, "myoform/viewer-secret");
  const first = await serve(t, ARM, { env });
  await first.stop();
  const again = async () => {
    const { url, stop } = await serve(t, ARM, { env, port: first.port });
    await stop();
    return url;
  };
  assert.equal(statSync(secret).mode & 0o777, 0o600);
  assert.equal(await again(), first.url);
  chmodSync(secret, 0o644);
  assert.notEqual(await again(), first.url);
});

test("a busy port gives way to a free one", async (t) => {
  const first = await serve(t, ARM);
  const second = await serve(t, ARM, { port: first.port });
  assert.notEqual(second.port, first.port);
  assert.equal((await get(second.port, "/")).status, 200);
});

test("three.js comes through npm, once", async (t) => {
  const env = { XDG_CACHE_HOME: scratchFolder(t) };
  const first = await serve(t, ARM, { env, assets: [] });
  assert.match(first.said(), /needs three@.* from npm/);
  const second = await serve(t, ARM, {
    env: { ...env, PATH: scratchFolder(t), MYOFORM_CDN: new URL(first.url).origin },
    assets: [],
  });
  assert.equal((await get(second.port, "/three/build/three.module.js")).status, 200);
  assert.doesNotMatch(second.said(), /needs three/);
});

test("the assets can be saved for a machine without a network", async (t) => {
  const folder = scratchFolder(t);
  execFileSync(MYOFORM, ["view", "--web-assets", WEB_ASSETS, "--save-web-assets", folder]);
  const { port } = await serve(t, ARM, { assets: ["--web-assets", folder] });
  assert.equal((await get(port, "/@mediapipe/hands/hands_solution_simd_wasm_bin.wasm")).status, 200);
});

test("without npm it comes from a CDN, whose files must be the right ones", async (t) => {
  let addition = "// altered";
  const cdn = createServer(({ url }, response) =>
    response.end(readFileSync(join(WEB_ASSETS, url.replace(/@[\d.]+/, ""))) + addition),
  );
  await once(cdn.listen(0, "127.0.0.1"), "listening");
  t.after(() => cdn.close());
  const [PATH, XDG_CACHE_HOME] = [scratchFolder(t), scratchFolder(t)];
  symlinkSync(execFileSync("which", ["curl"], { encoding: "utf8" }).trim(), join(PATH, "curl"));
  const env = { PATH, XDG_CACHE_HOME, no_proxy: "*", MYOFORM_CDN: `http://127.0.0.1:${cdn.address().port}` };

  await assert.rejects(serve(t, ARM, { env, assets: [] }), /exit 1.*--web-assets.*is not the file of three@/s);
  addition = "";
  const { port } = await serve(t, ARM, { env, assets: [] });
  assert.equal((await get(port, "/three/examples/jsm/controls/OrbitControls.js")).status, 200);
});

test("`render` writes videos with a picture for each frame asked for", (t) => {
  for (const name of ["arm.mp4", "arm.webm", "arm.gif"]) {
    const path = join(scratchFolder(t), name);
    execFileSync(MYOFORM, ["render", ...ARM, "--frames", "0:1", "--size", "65x49", "-o", path]);
    assert.equal(frameCount(path), 2, name);
  }
});
