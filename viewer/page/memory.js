// What a tab keeps through a reload. Files go into its history entry, which can hold them, and the rest is text.

const KEY = "myoform-view";

/**
 * @typedef {{sources: Source[], source?: Source, takes: Takes, started: string}} Opened
 * @typedef {{pose: import("./app.js").KeptPose, display: object, camera: number[][]}} View
 */

/** @param {string} _ @param {unknown} value */
const pack = (_, value) =>
  value instanceof Map ? { map: [...value] } : value instanceof Set ? { set: [...value] } : value;
/** @param {string} _ @param {any} value */
const unpack = (_, value) =>
  value?.map?.constructor === Array ? new Map(value.map) : value?.set ? new Set(value.set) : value;

/** @returns {{opened?: Opened, view?: View}} */
export function recall() {
  return {
    opened: history.state ?? undefined,
    view: JSON.parse(sessionStorage.getItem(KEY) ?? "null", unpack) ?? undefined,
  };
}

/** @param {import("./app.js").App} app @param {import("./scene/stage.js").Stage} stage */
export function remember(app, stage) {
  app.on(["character", "sources"], () => {
    const { sources, source, takes, started } = app;
    if (source) history.replaceState({ sources, source, takes, started }, "");
  });
  addEventListener("pagehide", () => {
    const view = { pose: app.keptPose(), display: app.display, camera: stage.viewpoint };
    if (app.source) sessionStorage.setItem(KEY, JSON.stringify(view, pack));
  });
}
