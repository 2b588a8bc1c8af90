// The socket. Each request gets one reply, in order; ../src/session/message.rs has the layout.

const RETRY_MS = 700;

export class ConnectionLost extends Error {
  message = "The connection to myoform was lost.";
}

export class Connection {
  /** @type {{resolve: (reply: any) => void, reject: (error: Error) => void}[]} */
  #waiting = [];
  #socket;

  /** Connects, and again whenever it must. @param {(connected: boolean) => void} changed */
  constructor(changed) {
    this.changed = changed;
    this.#socket = this.#connect();
  }

  /**
   * @param {object} header
   * @param {Uint8Array} [payload]
   * @returns {Promise<any>} The reply's header. Its bytes are those of `payload` from `payloadAt` on.
   */
  ask(header, payload = new Uint8Array()) {
    if (this.#socket.readyState !== WebSocket.OPEN) return Promise.reject(new ConnectionLost());
    const text = new TextEncoder().encode(JSON.stringify(header));
    const message = new Uint8Array(4 + text.length + payload.length);
    new DataView(message.buffer).setUint32(0, text.length, true);
    message.set(text, 4);
    message.set(payload, 4 + text.length);
    this.#socket.send(message);
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  #connect() {
    const socket = new WebSocket(`ws://${location.host}/socket`);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.changed(true);
    socket.onmessage = ({ data }) => {
      const length = new DataView(data).getUint32(0, true);
      const header = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, length)));
      const asker = this.#waiting.shift();
      if (header.error) asker?.reject(new Error(header.error));
      else asker?.resolve({ ...header, payload: data, payloadAt: 4 + length });
    };
    socket.onclose = () => {
      this.#waiting.splice(0).forEach(({ reject }) => reject(new ConnectionLost()));
      this.changed(false);
      setTimeout(() => (this.#socket = this.#connect()), RETRY_MS);
    };
    return socket;
  }
}
