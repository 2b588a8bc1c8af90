// The differences between the open skeleton and another.

import { byId, counted, input, make, report, select } from "../dom.js";
import { findCharacters, shortName, takeFiles } from "./files.js";

/** @param {import("../app.js").App} app @param {Source[]} sources */
export function mountCompare(app, sources) {
  const list = select("compare-with");

  /** @param {string} verdict @param {Difference[]} differences */
  function show(verdict, differences) {
    const rows = differences.map(({ kind, joint, text }) =>
      make(
        "button",
        { className: "row", onclick: () => app.select(joint) },
        make("b", {}, kind),
        make("span", {}, text),
      ),
    );
    byId("verdict").textContent = verdict;
    byId("differences").replaceChildren(...rows);
    app.differing = new Set(differences.map(({ joint }) => joint));
    app.emit("selection");
  }

  /** @param {Source} [source] */
  async function compare(source) {
    if (!source) return show("Names, order, parents and bone lengths. Joints that differ turn red.", []);
    const { differences } = await app.inTurn(() => app.send("compare", source));
    const [first, second] = [app.character.name, source.name].map(shortName);
    show(
      `${differences.length ? counted(differences.length, "difference") : "No difference"} between ${first} and ${second}.`,
      differences,
    );
  }

  app.on(["character"], () => {
    list.value = "";
    compare();
  });
  app.on(["character", "display"], () => {
    const chosen = list.value;
    list.replaceChildren(
      new Option("Nothing", ""),
      ...sources.map(({ name }, index) => new Option(shortName(name), String(index))),
    );
    list.value = chosen;
  });
  list.onchange = () => compare(sources[parseInt(list.value)]).catch(report);
  const picker = input("compare-files");
  byId("compare-open").onclick = () => picker.click();
  picker.onchange = () => compare(findCharacters(takeFiles(picker), app.greeting.extensions)[0]).catch(report);
}
