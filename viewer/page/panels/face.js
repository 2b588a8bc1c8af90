// A facial take, and the audit of the face's combinations.

import { attempt, button, byId, counted, make, nameTag } from "../dom.js";
import { FAULT } from "../ramp.js";
import { isFaceTake, mountChooser } from "../sources.js";

/** The camera shows this share of the face's size around a finding. */
const VIEW_RADIUS = 0.3;

/** @param {import("../app.js").App} app @param {import("../scene/stage.js").Stage} stage */
export function mountFace(app, stage) {
  /** @type {HTMLElement | undefined} */
  let chosen;
  /** The controls of the chosen finding. Its marks go once they are moved. */
  let posed = "";
  const poseNow = () => JSON.stringify([app.inputs.clip, ...app.inputs.controls]);

  mountChooser(app, "face-take", {
    accepts: isFaceTake,
    current: () => app.takes.face,
    choose: (face) => app.perform({ face }),
  });

  function release() {
    chosen?.removeAttribute("aria-selected");
    if (chosen && app.display.colour === "none") stage.paint();
    chosen = undefined;
  }

  /** @param {HTMLElement} row @param {Finding} finding @param {number} size */
  async function pose(row, { sliders, vertices, centre, seen_from }, size) {
    release();
    const { controls, meshes } = app.character;
    app.resetPose();
    app.show({ colour: "none", skeleton: false });
    app.change((inputs) => {
      inputs.clip = null;
      for (const [name, value] of Object.entries(sliders)) {
        const control = controls.findIndex((own) => own.name === name);
        if (control >= 0) inputs.controls.set(control, value);
      }
    });
    [chosen, posed, row.ariaSelected] = [row, poseNow(), "true"];
    let count = 0;
    const starts = meshes.map((mesh) => (count += mesh.vertices) - mesh.vertices);
    const values = new Float32Array(count);
    vertices.forEach(([mesh, vertex]) => (values[starts[mesh] + vertex] = 1));
    stage.paint({ ramp: FAULT, values });
    // The stored pose has a place of its own on the stage, which comes with its frame.
    await app.inTurn(async () => chosen === row && stage.lookAt(centre, seen_from, VIEW_RADIUS * size));
  }

  async function audit() {
    const { findings, broken, tested, size } = await app.ask({ type: "audit" });
    const rows = findings.map((/** @type {Finding} */ finding) => {
      const name = nameTag(finding.exists ? `${finding.shape} (again)` : finding.shape);
      const row = make("button", { className: "row" }, name, make("output", {}, finding.score.toFixed(1)));
      row.onclick = () => pose(row, finding, size);
      return row;
    });
    byId("findings").replaceChildren(...rows);
    const more = broken > rows.length ? ` These are the worst ${rows.length}.` : "";
    return `Of ${counted(tested, "combination")}, ${broken} ${broken === 1 ? "is" : "are"} broken.${more}`;
  }

  button("audit").onclick = async () => {
    button("audit").disabled = true;
    byId("audited").textContent = "Auditing…";
    byId("audited").textContent = (await attempt("audit", () => app.inTurn(audit))) ?? "";
    button("audit").disabled = false;
  };
  app.on(["inputs"], () => posed === poseNow() || release());
  app.on(["character"], () => {
    const { face, shapes } = app.character;
    chosen = undefined;
    button("audit").disabled = shapes.length < 2;
    byId("findings").replaceChildren();
    byId("audited").textContent = `Finds the combinations that need a corrective${face ? " in this take" : ""}.`;
    const leftOver = face?.leftOver.length ? [`The character has no place for ${face.leftOver.join(", ")}`] : [];
    const notes = face
      ? [`It plays ${counted(face.played, "slider or shape", "sliders and shapes")}`, ...leftOver, ...face.notes]
      : [];
    byId("face-notes").replaceChildren(...notes.map((note) => make("li", {}, note)));
  });
}
