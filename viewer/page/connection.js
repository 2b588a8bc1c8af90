// The socket. Each request gets one reply, in order; ../src/session/message.rs has the layout.

const RETRY_MS = 700;
const KEY = "myoform-key";

/** @typedef {"connected" | "lost" | "refused"} Link */

/** Moves the key out of the address, where a screenshot would show it. @returns {boolean} Whether it had one. */
function takeKey() {
  const key = location.hash.slice(1);
  if (key) sessionStorage.setItem(KEY, key);
  history.replaceState(history.state, "", location.pathname);
  return key !== "";
}

/** @param {Uint8Array} bytes */
const hex = (bytes) => [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/** Each side proves to the other that it knows the key; see ../src/server/access.rs. @param {WebSocket} socket */
async function handshake(socket) {
  const next = () => new Promise((resolve) => (socket.onmessage = ({ data }) => resolve(String(data))));
  const [theirs, ours] = [await next(), hex(crypto.getRandomValues(new Uint8Array(16)))];
  const proof = async (/** @type {string} */ party) => {
    const text = new TextEncoder().encode(`${party} ${theirs} ${ours} ${sessionStorage.getItem(KEY)}`);
    return hex(new Uint8Array(await crypto.subtle.digest("SHA-256", text)));
  };
  const [claim, expected] = [await proof("page"), await proof("server")];
  socket.send(`${ours} ${claim}`);
  const [given, key] = (await next()).split(" ");
  if (given === expected) sessionStorage.setItem(KEY, key);
  return given === expected;
}

export class ConnectionLost extends Error {
  message = "The connection to myoform was lost.";
}

export class Connection {
  /** @type {{resolve: (reply: any) => void, reject: (error: Error) => void}[]} */
  #waiting = [];
  /** Set while the server has admitted the page. @type {WebSocket | undefined} */
  #socket;
  /** @type {Link} */
  #link = "lost";

  /** Connects, and again whenever it must. @param {(link: Link) => void} changed */
  constructor(changed) {
    this.changed = changed;
    takeKey();
    addEventListener("hashchange", () => takeKey() && location.reload());
    this.#connect();
  }

  /**
   * @param {object} header
   * @param {Uint8Array} [payload]
   * @returns {Promise<any>} The reply's header. Its bytes are those of `payload` from `payloadAt` on.
   */
  ask(header, payload = new Uint8Array()) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return Promise.reject(new ConnectionLost());
    const text = new TextEncoder().encode(JSON.stringify(header));
    const message = new Uint8Array(4 + text.length + payload.length);
    new DataView(message.buffer).setUint32(0, text.length, true);
    message.set(text, 4);
    message.set(payload, 4 + text.length);
    this.#socket.send(message);
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  async #connect() {
    const socket = new WebSocket(`ws://${location.host}/socket`);
    socket.binaryType = "arraybuffer";
    socket.onclose = () => {
      this.#waiting.splice(0).forEach(({ reject }) => reject(new ConnectionLost()));
      if (this.#link === "connected") this.changed((this.#link = "lost"));
      setTimeout(() => this.#connect(), RETRY_MS);
    };
    if (!(await handshake(socket))) {
      if (this.#link !== "refused") this.changed((this.#link = "refused"));
      return socket.close();
    }
    socket.onmessage = ({ data }) => {
      const length = new DataView(data).getUint32(0, true);
      const header = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, length)));
      const asker = this.#waiting.shift();
      if (header.error) asker?.reject(new Error(header.error));
      else asker?.resolve({ ...header, payload: data, payloadAt: 4 + length });
    };
    this.#socket = socket;
    this.changed((this.#link = "connected"));
  }
}
