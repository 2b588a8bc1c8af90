// The review of a retargeted motion: its figures, its marks on the timeline, and its joint map.

import { button, byId, input, make, nameTag, select } from "../dom.js";
import { isFaceTake, mountChooser } from "../sources.js";
import { download } from "./export.js";
import { treeOrder } from "./hierarchy.js";

/** An overlap is marked from this fraction of the character's height: 8 mm on a human. */
const MIN_OVERLAP = 0.005;
const [PLANTED, MENDED, REMAINING] = ["#62c4f5", "#5a6272", "#ff6b7a"];

/** The first and last index of each run of `true`. @param {boolean[]} flags */
function runsOf(flags) {
  const starts = flags.flatMap((flag, index) => (flag && !flags[index - 1] ? [index] : []));
  return starts.map((first) => [first, (flags.indexOf(false, first) + 1 || flags.length + 1) - 2]);
}

/** @param {FrameQuality[]} frames */
const overlapsOf = (frames) => runsOf(frames.map(({ penetration }) => penetration > MIN_OVERLAP));

/** A node goes by its index where its name is not its own. @param {JointMap} map @param {Review["nodes"]} nodes */
function mapText(map, nodes) {
  const nameOf = (/** @type {string[]} */ names, /** @type {number} */ node) =>
    names[node] && names.indexOf(names[node]) === names.lastIndexOf(names[node]) ? names[node] : node;
  const entries = map.map(([node, from]) => [nameOf(nodes[0], node), from === null ? null : nameOf(nodes[1], from)]);
  return `${JSON.stringify({ format: "myoform-map-1", joints: Object.fromEntries(entries) }, null, 2)}\n`;
}

/** A namespace, such as Mixamo's, would fill the whole label. @param {Joint} joint */
const label = ({ name, node }) => name.replace(/^.+:(?=.)/, "…") || `node ${node}`;

/** @param {import("../app.js").App} app @param {(frame: number) => void} stopAt */
export function mountMotion(app, stopAt) {
  const [marks, clips, beside] = [byId("marks", HTMLCanvasElement), select("motion-clip"), input("beside")];
  const picker = input("map-files");

  function drawMarks() {
    const frames = app.isRetargeted ? app.character.review?.frames : undefined;
    byId("marking").hidden = !frames;
    const pen = marks.getContext("2d");
    if (!frames || !pen) return;
    [marks.width, marks.height] = [Math.max(marks.clientWidth * devicePixelRatio, 1), 3];
    const scale = marks.width / Math.max((app.clip?.frames ?? 1) - 1, 1);
    /** @param {number} row @param {number[][]} runs @param {string} colour */
    const fill = (row, runs, colour) => {
      pen.fillStyle = colour;
      runs.forEach(([first, last]) =>
        pen.fillRect((first - 0.5) * scale, row, Math.max((last - first + 1) * scale, 2), 1),
      );
    };
    [0, 1].forEach((side) => fill(side, runsOf(frames[1].map(({ planted }) => planted[side])), PLANTED));
    fill(2, overlapsOf(frames[0]), MENDED);
    fill(2, overlapsOf(frames[app.inputs.clip === 0 ? 1 : 0]), REMAINING);
  }

  /** @param {Review} review */
  function showQuality({ quality, frames, notes = [], failure, metresPerUnit }) {
    const [factor, unit, digits] = metresPerUnit ? [1e3 * metresPerUnit, "mm", 1] : [1, "units", 4];
    /** @type {[string, keyof Quality, number, number][]} */
    const figures = [
      [`Foot slide, ${unit}/s`, "foot_slide", factor, digits],
      [`Penetration, ${unit}`, "penetration", factor, digits],
      ["Largest jump, °", "largest_jump", 180 / Math.PI, 1],
    ];
    const rows = figures.map(([name, key, by, digits]) => {
      const change = quality?.map((own) => (own[key] * by).toFixed(digits)).join(" → ");
      return make("div", { className: "figure" }, nameTag(name), make("output", {}, change ?? ""));
    });
    byId("quality").replaceChildren(...(quality ? rows : []));
    byId("motion-notes").replaceChildren(...(failure ? [failure] : notes).map((note) => make("li", {}, note)));
    const jumps = overlapsOf(frames?.[1] ?? []).map(([first, last]) => {
      const depths = frames?.[1].slice(first, last + 1).map(({ penetration }) => penetration) ?? [];
      const deepest = first + depths.reduce((best, depth, index) => (depth > depths[best] ? index : best), 0);
      const onclick = () => ((app.inputs.clip = 0), stopAt(deepest));
      return make("button", { onclick }, first === last ? `${first}` : `${first}–${last}`);
    });
    byId("overlaps").replaceChildren(...jumps);
    byId("overlapping").hidden = jumps.length === 0;
  }

  /** @param {Review} review @param {Character} motion */
  function showMap({ map, pairs, nodes }, motion) {
    const [overrides, found] = [new Map(map), new Map(pairs)];
    const sources = motion.joints.filter(({ tip }) => !tip);
    const rows = treeOrder(app.character.joints).map(({ joint }) => {
      const own = app.character.joints[joint];
      const followed = sources.find(({ node }) => node === found.get(own.node));
      const automatic = overrides.has(own.node) ? "Automatic" : followed ? label(followed) : "—";
      const options = [new Option(automatic, "auto"), new Option("Nothing", "null")];
      const list = make("select", { ariaLabel: `${label(own)} follows` }, ...options);
      list.append(...sources.map((source) => new Option(label(source), String(source.node))));
      list.value = overrides.has(own.node) ? String(overrides.get(own.node)) : "auto";
      list.onchange = async () => {
        if (list.value === "auto") overrides.delete(own.node);
        else overrides.set(own.node, JSON.parse(list.value));
        // Names still lead to the same joints after a file has been edited and read again, where indices would not.
        const file = new File([mapText([...overrides], nodes)], "Your joint map.json");
        if (!(await app.perform({ map: { file, corrections: overrides.size } }))) show();
      };
      const className = overrides.has(own.node) ? "pair held" : "pair";
      const hovers = { onpointerenter: () => app.hover(joint), onpointerleave: () => app.hover(null) };
      return make("label", { className, ...hovers }, Object.assign(nameTag(label(own)), { title: own.name }), list);
    });
    byId("map").replaceChildren(...rows);
    button("save-map").disabled = overrides.size === 0;
  }

  /** @param {Review} review */
  function saveMap({ map, nodes }) {
    download(app, mapText(map, nodes), "-map.json");
    app.isMapSaved = true;
  }

  function show() {
    const { character, motion } = app;
    byId("reviewing").hidden = !character.review;
    if (!character.review || !motion) return;
    clips.replaceChildren(...motion.clips.map(({ name }, index) => new Option(name || `Clip ${index}`)));
    Object.assign(clips, { selectedIndex: app.takes.motionClip ?? 0, hidden: motion.clips.length < 2 });
    showQuality(character.review);
    showMap(character.review, motion);
  }

  mountChooser(app, "motion-take", {
    accepts: (source) => !isFaceTake(source),
    current: () => app.takes.motion,
    choose: (motion) => app.perform({ motion, motionClip: 0, map: undefined }),
  });
  clips.onchange = () => app.perform({ motionClip: clips.selectedIndex });
  beside.onchange = () => app.change((inputs) => (inputs.beside = beside.checked));
  button("save-map").onclick = () => app.character.review && saveMap(app.character.review);
  button("open-map").onclick = () => picker.click();
  picker.onchange = () => {
    const [file] = picker.files ?? [];
    picker.value = "";
    if (file) app.perform({ map: { file } });
  };

  /** @type {Clip | null | undefined} */
  let marked = null;
  app.on(["character"], show);
  app.on(["inputs"], () => {
    beside.checked = app.inputs.beside;
    if (marked !== (marked = app.clip)) drawMarks();
  });
  addEventListener("beforeunload", (event) => app.isMapSaved || event.preventDefault());
  new ResizeObserver(drawMarks).observe(marks);
}
