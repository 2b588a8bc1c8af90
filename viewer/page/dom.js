// Names from files reach the document through these helpers, and so only ever as text.

import { ConnectionLost } from "./connection.js";

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [kind]
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {T} */ (element);
}

/** @param {string} id */
export const input = (id) => byId(id, HTMLInputElement);
/** @param {string} id */
export const button = (id) => byId(id, HTMLButtonElement);
/** @param {string} id */
export const select = (id) => byId(id, HTMLSelectElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties).append(...children);
  return element;
}

/** A name, cut short if it does not fit. @param {string} text */
export const nameTag = (text) => make("span", { className: "name", title: text }, text);

/**
 * Makes a row of buttons a choice of one.
 * @param {string} id
 * @param {(value: string) => void} choose
 * @returns {(value: string) => void} Shows which is chosen.
 */
export function choice(id, choose) {
  const options = byId(id).querySelectorAll("button");
  const show = (/** @type {string} */ value) => {
    options.forEach((option) => (option.ariaPressed = String(option.value === value)));
  };
  for (const option of options) {
    option.onclick = () => {
      show(option.value);
      choose(option.value);
    };
  }
  return show;
}

/**
 * Shows a message until it is closed, its topic is dismissed, or another file is opened.
 * @param {string} text @param {string} kind
 * @returns {() => void} Closes it.
 */
export function notify(text, kind, topic = "") {
  const notices = byId("notices");
  [...notices.children].find((shown) => shown.firstChild?.textContent === text)?.remove();
  const close = make("button", { ariaLabel: "Close", onclick: () => notice.remove() }, "×");
  const notice = make("div", { className: `notice ${kind}` }, make("span", {}, text), close);
  notice.dataset.topic = topic;
  notices.append(notice);
  return () => notice.remove();
}

/** Closes the messages of a topic, or all. @param {string} [topic] */
export function dismiss(topic) {
  const notices = byId("notices").querySelectorAll("div");
  notices.forEach((notice) => (topic ?? notice.dataset.topic) === notice.dataset.topic && notice.remove());
}

/** @param {unknown} error @param {string} [topic] @returns {undefined} */
export function report(error, topic) {
  notify(
    error instanceof Error ? error.message : String(error),
    "error",
    error instanceof ConnectionLost ? "link" : topic,
  );
}

/**
 * Runs a task and shows its error, in place of that of the last task of its topic.
 * @template T
 * @param {string} topic @param {() => Promise<T>} task
 */
export function attempt(topic, task) {
  dismiss(topic);
  return task().catch((error) => report(error, topic));
}

/**
 * A list of names with a bar for each weight. Its rows are reused, so that a click survives the frames of playback.
 * @param {string} id @param {(name: string) => void} [choose]
 * @returns {(weights: [string, number][], whenEmpty?: string) => void}
 */
export function weightList(id, choose) {
  /** @type {{row: HTMLElement, name: HTMLElement, value: HTMLElement}[]} */
  const rows = [];
  const hint = byId(id).appendChild(make("p", { className: "hint" }));
  return (weights, whenEmpty = "") => {
    while (rows.length < weights.length) {
      const [name, value] = [nameTag(""), make("output", {})];
      const row = make("div", { onclick: () => choose?.(name.title) }, name, value);
      rows.push({ row, name, value });
      hint.before(row);
    }
    for (const { row } of rows.splice(weights.length)) row.remove();
    weights.forEach(([text, weight], index) => {
      const { row, name, value } = rows[index];
      if (name.title !== text) name.textContent = name.title = text;
      value.textContent = weight.toFixed(3);
      row.style.setProperty("--weight", `${Math.abs(weight) * 100}%`);
    });
    Object.assign(hint, { textContent: whenEmpty, hidden: weights.length > 0 || !whenEmpty });
  };
}

/** @param {number} count @param {string} one */
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
