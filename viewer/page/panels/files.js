// The list of characters, the file dialog, and drag and drop.

import { byId, counted, input, make, nameTag, notify, report } from "../dom.js";

/** @param {string} name */
const extensionOf = (name) => name.slice(name.lastIndexOf(".") + 1).toLowerCase();

/** A file's name, with its folder where the name alone says nothing. @param {string} path */
export const shortName = (path) =>
  path
    .split(/[\\/]/)
    .slice(extensionOf(path) === "config" ? -2 : -1)
    .join("/");

/** Takes the files out of a file input, so that the same can be chosen again. @param {HTMLInputElement} picker */
export function takeFiles(picker) {
  const files = new Map([...(picker.files ?? [])].map((file) => [file.name, file]));
  picker.value = "";
  return files;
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
  // With no character among them, the server reads the first as sliders or says what is wrong with it.
  return (mains.length ? mains : names.slice(0, 1)).map((main) => {
    const refers = ["gltf", "config"].includes(extensionOf(main));
    // A folder may hold any JSON; only what was picked by hand is meant for the rig.
    const belongs = (/** @type {string} */ name) =>
      extensionOf(name) === "json"
        ? !name.includes("/")
        : refers && !mains.includes(name) && name.startsWith(folderOf(main));
    return { name: main, main, files: new Map([...files].filter(([name]) => name === main || belongs(name))) };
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
async function droppedFiles(transfer) {
  const items = [...transfer.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const files = new Map();
  for (const { entry, file } of items) {
    if (entry?.isDirectory) await collect(entry, files);
    else if (file) files.set(file.name, file);
  }
  return files;
}

/** @param {import("../app.js").App} app @returns {Source[]} The list, which grows. */
export function mountFiles(app) {
  /** @type {Source[]} */
  const sources = [];

  function show() {
    const rows = sources.map((source) => {
      const properties = { className: "row", ariaSelected: String(source === app.source), onclick: () => open(source) };
      return make("button", properties, Object.assign(nameTag(shortName(source.name)), { title: source.name }));
    });
    byId("files").replaceChildren(...rows);
  }

  /** @param {Source} source */
  async function open(source) {
    byId("notices").replaceChildren();
    const busy = make("div", { className: "notice" }, `Opening ${shortName(source.name)}…`);
    byId("notices").append(busy);
    const opened = await app.open(source).then(() => true, report);
    busy.remove();
    return opened;
  }

  /** @param {Map<string, File>} files */
  async function add(files) {
    const current = app.source;
    const addsToCurrent = current && files.size > 0 && [...files.keys()].every((name) => extensionOf(name) === "json");
    const [first, ...others] = addsToCurrent
      ? [{ ...current, files: new Map([...current.files, ...files]) }]
      : findCharacters(files, app.greeting.extensions);
    if (!first) return;
    if (await open(first)) {
      if (addsToCurrent) sources[sources.indexOf(current)] = first;
      else sources.push(first);
    }
    sources.push(...others);
    show();
    app.emit("display");
  }

  app.on(["link"], () => {
    if (!app.connected || app.source) return;
    sources.splice(0, Infinity, ...app.greeting.files.map((name, given) => ({ name, given, files: new Map() })));
    show();
    if (sources.length) open(sources[0]);
  });
  app.on(["character"], () => {
    const { name, warnings, joints, vertices, clips } = app.character;
    const jointCount = joints.filter(({ tip }) => !tip).length;
    document.title = `${shortName(name)} · Myoform`;
    byId("summary").textContent = [
      counted(jointCount, "joint"),
      counted(vertices, "vertex", "vertices"),
      counted(clips.length, "clip"),
    ].join(" · ");
    if (warnings.length) notify(warnings.join("\n"), "warning");
    show();
  });

  const picker = input("open-files");
  byId("open").onclick = () => picker.click();
  picker.onchange = () => add(takeFiles(picker));
  document.body.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dropping");
  };
  document.body.ondragleave = () => document.body.classList.remove("dropping");
  document.body.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    if (event.dataTransfer) droppedFiles(event.dataTransfer).then(add).catch(report);
  };
  return sources;
}
