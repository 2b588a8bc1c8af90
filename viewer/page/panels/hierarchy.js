// The tree of joints.

import { byId, input, make, nameTag } from "../dom.js";

/** The joints depth first, without End Sites. @param {Joint[]} joints */
export function treeOrder(joints) {
  /** @type {Map<number | null, number[]>} */
  const children = new Map([[null, []]]);
  joints.forEach((_, joint) => children.set(joint, []));
  joints.forEach(({ parent, tip }, joint) => tip || children.get(parent)?.push(joint));
  /** @param {number | null} parent @param {number} depth */
  const below = (parent, depth) => (children.get(parent) ?? []).map((joint) => ({ joint, depth })).reverse();
  const order = [];
  for (let stack = below(null, 0), next; (next = stack.pop());) {
    order.push({ ...next, isLeaf: !children.get(next.joint)?.length });
    stack.push(...below(next.joint, next.depth + 1));
  }
  return order;
}

/** @param {import("../app.js").App} app */
export function mountHierarchy(app) {
  const filter = input("filter");
  /** @type {{joint: number, depth: number, row: HTMLElement}[]} */
  let rows = [];
  /** @type {number | null} */
  let revealed = null;

  function applyFolds() {
    const sought = filter.value.trim().toLowerCase();
    let foldedAt = Infinity;
    for (const { joint, depth, row } of rows) {
      if (depth <= foldedAt) foldedAt = row.ariaExpanded === "false" ? depth : Infinity;
      const isFound = String(joint) === sought || app.jointName(joint).toLowerCase().includes(sought);
      row.hidden = sought ? !isFound : depth > foldedAt;
    }
    byId("no-joint").hidden = !sought || rows.some(({ row }) => !row.hidden);
  }

  app.on(["character"], () => {
    rows = treeOrder(app.character.joints).map(({ joint, depth, isLeaf }) => {
      const fold = make("button", { disabled: isLeaf, ariaLabel: "Fold", tabIndex: -1 }, isLeaf ? "" : "▾");
      const properties = { className: "row", role: "treeitem", ariaLevel: String(depth + 1) };
      const row = make("div", properties, fold, nameTag(app.jointName(joint)), make("small", {}, String(joint)));
      row.style.paddingLeft = `${Math.min(4 + depth * 7, 88)}px`;
      row.onclick = () => app.select(joint);
      row.onpointerenter = () => app.hover(joint);
      row.onpointerleave = () => app.hover(null);
      fold.onclick = () => {
        const unfolds = row.ariaExpanded === "false";
        row.ariaExpanded = String(unfolds);
        fold.textContent = unfolds ? "▾" : "▸";
        applyFolds();
      };
      return { joint, depth, row };
    });
    byId("tree").replaceChildren(...rows.map(({ row }) => row));
    filter.value = "";
    applyFolds();
  });
  app.on(["selection"], () => {
    for (const { joint, row } of rows) {
      row.ariaSelected = String(joint === app.selected);
      row.classList.toggle("hovered", joint === app.hovered);
      row.classList.toggle("differs", app.differing.has(joint));
      if (joint === app.selected && joint !== revealed) row.scrollIntoView({ block: "nearest" });
    }
    revealed = app.selected;
  });
  filter.oninput = applyFolds;
}
