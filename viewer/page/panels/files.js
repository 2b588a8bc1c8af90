// The list of characters, the file dialogs, and drag and drop.

import { attempt, byId, counted, dismiss, input, make, nameTag, notify, report } from "../dom.js";
import {
  droppedFiles,
  extensionOf,
  findCharacters,
  givenSource,
  isFaceTake,
  isSame,
  shortName,
  takeFiles,
} from "../sources.js";

/** @param {import("../app.js").App} app @param {ReturnType<typeof import("../memory.js").recall>} recalled */
export function mountFiles(app, { opened, view }) {
  function show() {
    const rows = app.sources.map((source) => {
      const ariaSelected = String(isSame(source, app.source));
      const name = Object.assign(nameTag(shortName(source.name)), { title: source.name });
      return make("button", { className: "row", ariaSelected, onclick: () => (dismiss(), open(source)) }, name);
    });
    byId("files").replaceChildren(...rows);
    rows.find((row) => row.ariaSelected === "true")?.scrollIntoView({ block: "nearest" });
  }

  /** The command line's takes play on each of its characters. @param {Source} source @returns {Takes} */
  function givenTakes({ name, isGiven }) {
    const { motion, face } = app.greeting;
    if (!isGiven || ([motion, face].includes(name) && name !== app.greeting.files[0])) return {};
    return { motion: motion ? givenSource(motion) : undefined, face: face ? givenSource(face) : undefined };
  }

  /** A character opens without its takes if they fail. @param {Source} source @param {import("../app.js").KeptPose} [pose] */
  async function open(source, takes = isSame(source, app.source) ? app.takes : givenTakes(source), pose) {
    const close = notify(`Opening ${shortName(source.name)}…`, "busy");
    const tryWith = (/** @type {Takes} */ takes) => app.open(source, takes, pose).then(() => true, report);
    const isOpen = (await tryWith(takes)) || ((takes.motion || takes.face) && (await tryWith({})));
    close();
    return isOpen;
  }

  /** JSON and facial takes go onto the open character. @param {Map<string, File>} files */
  async function add(files) {
    dismiss();
    const { source, takes } = app;
    const [all, found] = [[...files.values()], findCharacters(files, app.greeting.extensions)];
    if (source && all.length && all.every(({ name }) => extensionOf(name) === "json")) {
      const isMap = all.length === 1 && (await all[0].text()).includes('"myoform-map-1"');
      if (isMap && !takes.motion) throw new Error(`${all[0].name}: a joint map needs a motion. Choose one first.`);
      if (isMap) return app.perform({ map: { file: all[0] } });
      const extended = { ...source, files: new Map([...source.files, ...files]) };
      return (await open(extended)) && app.list(extended);
    }
    if (source && all.length === 1 && isFaceTake(all[0])) {
      return (await app.perform({ face: found[0] })) && app.list(found[0]);
    }
    while (found.length && !(await open(found[0]))) found.shift();
    found.forEach((source) => app.list(source));
  }

  // The server may have been started again, and with other files.
  app.on(["greeting"], () => {
    const { files, motion, face } = app.greeting;
    const [before, started] = [app.source ? app : opened, JSON.stringify([files, motion, face])];
    const [sources, isAsBefore] = [before?.sources ?? [], before?.started === started];
    const given = files.map((name) => sources.find((own) => own.isGiven && own.name === name) ?? givenSource(name));
    Object.assign(app, { started, sources: [...given, ...sources.filter(({ isGiven }) => !isGiven)] });
    app.emit("sources");
    const source = app.sources.find((own) => isSame(own, before?.source));
    const takes = source && (isAsBefore || !source.isGiven ? before?.takes : givenTakes(source));
    dismiss("link");
    if (source) open(source, takes, app.source ? undefined : view?.pose).then((isOpen) => isOpen || app.close());
    else if (given.length) open(given[0]).then((isOpen) => isOpen || app.close());
  });
  app.on(["sources", "character"], show);
  app.on(["character"], () => {
    const { name, warnings, joints, vertices, clips } = app.character;
    const jointCount = joints.filter(({ tip }) => !tip).length;
    document.title = name ? `${shortName(name)} · Myoform` : "Myoform";
    const counts = [
      counted(jointCount, "joint"),
      counted(vertices, "vertex", "vertices"),
      counted(clips.length, "clip"),
    ];
    byId("summary").textContent = name && counts.join(" · ");
    dismiss("warnings");
    if (warnings.length && !app.isSameFile) notify(warnings.join("\n"), "warning", "warnings");
  });

  for (const [button, picker] of [
    [byId("open"), input("open-files")],
    [byId("open-folder"), input("folder-files")],
  ]) {
    button.onclick = () => picker.click();
    picker.onchange = () => attempt("files", () => add(takeFiles(/** @type {HTMLInputElement} */ (picker))));
  }
  document.ondragenter = document.ondragover = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  };
  // The event also comes each time that the pointer crosses from one element to another.
  document.ondragleave = ({ relatedTarget }) => relatedTarget || document.body.classList.remove("dropping");
  document.ondrop = (event) => {
    const { dataTransfer } = event;
    document.body.classList.remove("dropping");
    if (!dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    attempt("files", () => droppedFiles(dataTransfer).then(add));
  };
}
