// The differences between the open skeleton and another.

import { attempt, byId, counted, make } from "../dom.js";
import { isFaceTake, mountChooser, shortName } from "../sources.js";

/** @param {import("../app.js").App} app */
export function mountCompare(app) {
  /** The file that the result is of. @type {Source | undefined} */
  let compared;

  /** @param {Source} [source] @param {Difference[]} differences */
  function show(source, differences = []) {
    compared = source;
    const rows = differences.map(({ kind, joint, text }) =>
      make(
        "button",
        { className: "row", onclick: () => app.select(joint) },
        make("b", {}, kind),
        make("span", {}, text),
      ),
    );
    const count = differences.length ? counted(differences.length, "difference") : "No difference";
    byId("verdict").textContent = source
      ? `${count} between ${shortName(app.character.name)} and ${shortName(source.name)}.`
      : "Names, order, parents and bone lengths. Joints that differ turn red.";
    byId("differences").replaceChildren(...rows);
    app.differing = new Set(differences.map(({ joint }) => joint));
    app.emit("selection");
  }

  /** @param {Source} [source] */
  const compare = (source) =>
    app.inTurn(async () => {
      show();
      if (!source) return;
      const [named] = await app.upload({ character: source });
      show(source, (await app.ask({ type: "compare", ...named })).differences);
    });

  app.on(["character"], () => show());
  mountChooser(app, "compare-with", {
    accepts: (source) => !isFaceTake(source),
    current: () => compared,
    choose: (source) => attempt("compare", () => compare(source)),
  });
}
