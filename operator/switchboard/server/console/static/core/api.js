// Requests to the dispatcher, with the caller's token.

import { queryString } from "./router.js";
import { refuse, session } from "./session.js";

const READ_MS = 10_000;
const WRITE_MS = 30_000;
const TRANSFER_MS = 130_000;
const MAX_PAGE = 200;

export class Problem extends Error {
  /** A status of 0 means that no answer came. */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }

  /** 502 and 504 are a proxy's word for it. */
  get isOutage() {
    return [0, 502, 503, 504].includes(this.status);
  }
}

const noAnswer = () => new Problem(0, "the dispatcher is not answering");

/** Resolves to a successful Response, or throws a Problem. */
export async function send(url, { headers, ...options }) {
  const { token } = session;
  headers = { Authorization: `Bearer ${token}`, ...headers };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw noAnswer();
  });
  if (response.ok) return response;
  if (response.status === 401) refuse(token);
  const problem = await response.json().catch(() => null);
  throw new Problem(response.status, problem?.detail ?? `the answer was HTTP ${response.status}`);
}

export async function request(method, url, { query = {}, body, headers, patience } = {}) {
  const response = await send(url + queryString(query), {
    method,
    headers: { ...(body && { "Content-Type": "application/json" }), ...headers },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(patience ?? (method === "GET" ? READ_MS : WRITE_MS)),
  });
  if (response.status === 204) return null;
  return response.json().catch(() => {
    throw noAnswer();
  });
}

export class Api {
  constructor(namespace) {
    this.url = `../api/v1/namespaces/${namespace}`;
    this.consoleUrl = `namespaces/${namespace}`;
  }

  get = (path, query) => request("GET", this.url + path, { query });
  post = (path, body = {}, headers = {}) => request("POST", this.url + path, { body, headers });
  patch = (path, body) => request("PATCH", this.url + path, { body });
  delete = (path, query) => request("DELETE", this.url + path, { query });

  /** Like `post`, with time for the files in the body. */
  upload = (path, body, headers) => request("POST", this.url + path, { body, headers, patience: TRANSFER_MS });

  async blob(path) {
    const response = await send(this.url + path, { signal: AbortSignal.timeout(TRANSFER_MS) });
    return response.blob().catch(() => {
      throw noAnswer();
    });
  }

  async rights(name) {
    const { rights } = await request("GET", `${this.consoleUrl}/rights`, { query: { name } });
    return new Set(rights);
  }

  async trees(texts) {
    return (await request("POST", `${this.consoleUrl}/markdown`, { body: { texts } })).trees;
  }

  /** The start of a list: `most` items, and then any that `also` wants. */
  async list(path, query = {}, most = Infinity, also = () => false) {
    const items = new Map();
    let cursor = null;
    do {
      const page = await this.get(path, { ...query, cursor, limit: Math.min(most + 1, MAX_PAGE) });
      for (const item of page.items) {
        if (items.size >= most && !also(item, items.size)) {
          return { items: [...items.values()], hasMore: true };
        }
        items.set(item.id ?? item.name, item);
      }
      cursor = page.next;
    } while (cursor);
    return { items: [...items.values()], hasMore: false };
  }
}
