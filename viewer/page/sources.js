// The files that can be opened: finding characters among the user's own, and choosing one in a panel.

import { byId, input, select } from "./dom.js";

/** @param {string} name */
export const extensionOf = (name) => name.slice(name.lastIndexOf(".") + 1).toLowerCase();

/** A file's name, with its folder where the name alone says nothing. @param {string} path */
export const shortName = (path) =>
  path
    .split(/[\\/]/)
    .slice(extensionOf(path) === "config" ? -2 : -1)
    .join("/");

/** @param {Source | undefined} first @param {Source | undefined} second */
export const isSame = (first, second) => first?.name === second?.name && first?.isGiven === second?.isGiven;

/** @param {{name: string}} file */
export const isFaceTake = ({ name }) => ["csv", "tsv"].includes(extensionOf(name));

/** One of the server's files. @param {string} name @returns {Source} */
export const givenSource = (name) => ({ name, isGiven: true, files: new Map() });

/** Takes the files out of a file input, so that the same can be chosen again. @param {HTMLInputElement} picker */
export function takeFiles(picker) {
  const files = new Map([...(picker.files ?? [])].map((file) => [file.webkitRelativePath || file.name, file]));
  picker.value = "";
  return files;
}

/** A browser refuses to read a file that has changed since the user picked it. @param {File} file */
export async function readFile(file) {
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name}: it has been saved again or moved since you opened it. Open it again.`);
  });
  return new Uint8Array(bytes);
}

/**
 * The characters among `files`, each with the files that it may refer to.
 * @param {Map<string, File>} files
 * @param {string[]} extensions
 * @returns {Source[]}
 */
export function findCharacters(files, extensions) {
  const names = [...files.keys()];
  const folderOf = (/** @type {string} */ name) => name.slice(0, name.lastIndexOf("/") + 1);
  const configs = names.filter((name) => extensionOf(name) === "config");
  const isRigMesh = (/** @type {string} */ name) =>
    extensionOf(name) === "obj" && configs.some((config) => name.startsWith(folderOf(config)));
  const mains = names.filter(
    (name) => extensions.includes(extensionOf(name)) && extensionOf(name) !== "json" && !isRigMesh(name),
  );
  mains.sort((first, second) => Number(isFaceTake({ name: first })) - Number(isFaceTake({ name: second })));
  // With no character among them, the server reads the first as sliders or says what is wrong with it.
  return (mains.length ? mains : names.slice(0, 1)).map((main) => {
    const refers = ["gltf", "fbx", "config"].includes(extensionOf(main));
    // A folder may hold any JSON; only what was picked by hand is meant for the rig.
    const belongs = (/** @type {string} */ name) =>
      extensionOf(name) === "json"
        ? !name.includes("/")
        : refers && !mains.includes(name) && name.startsWith(folderOf(main));
    return {
      name: main,
      isGiven: false,
      files: new Map([...files].filter(([name]) => name === main || belongs(name))),
    };
  });
}

/** @param {FileSystemEntry} entry @param {Map<string, File>} files */
async function collect(entry, files) {
  if (entry.isFile) {
    const file = await new Promise((...settle) => /** @type {FileSystemFileEntry} */ (entry).file(...settle));
    files.set(entry.fullPath.slice(1), file);
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length;) {
    for (const child of batch) await collect(child, files);
  }
}

/** @param {DataTransfer} transfer */
export async function droppedFiles(transfer) {
  const items = [...transfer.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const files = new Map();
  for (const { entry, file } of items) {
    if (entry?.isDirectory) await collect(entry, files);
    else if (file) files.set(file.name, file);
  }
  return files;
}

/**
 * Wires the list `#ID`, the button `#ID-open` and the input `#ID-files`, which together choose a file or none.
 * The list always names what `current` gives, so it goes back if `choose` fails.
 * @param {import("./app.js").App} app
 * @param {string} id
 * @param {{accepts: (source: Source) => boolean, current: () => Source | undefined,
 *   choose: (source?: Source) => Promise<unknown>}} choice
 */
export function mountChooser(app, id, { accepts, current, choose }) {
  const [list, picker] = [select(id), input(`${id}-files`)];
  /** @type {Source[]} */
  let listed = [];
  function show() {
    const chosen = current();
    listed = app.sources.filter((source) => accepts(source) || isSame(source, chosen));
    const options = listed.map(({ name }, index) => new Option(shortName(name), String(index)));
    list.replaceChildren(new Option("Nothing", ""), ...options);
    list.selectedIndex = 1 + listed.findIndex((source) => isSame(source, chosen));
  }
  list.onchange = () => choose(listed[list.selectedIndex - 1]).finally(show);
  byId(`${id}-open`).onclick = () => picker.click();
  picker.onchange = async () => {
    const [source] = findCharacters(takeFiles(picker), app.greeting.extensions);
    if (!source) return;
    await choose(source);
    if (current() === source) app.list(source);
    show();
  };
  app.on(["character", "sources"], show);
}
