// The JSON API. `server` announces "signed-out", "lost" and "reached".

export const server = new EventTarget();

/** A refusal or a lost connection (status 0), with a message that is fit to show. */
export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** A query string, without the empty values. A list repeats its key. */
export function query(parameters) {
  const pairs = Object.entries(parameters)
    .flatMap(([key, value]) => [value].flat().map((one) => [key, one ?? ""]))
    .filter(([, value]) => value !== "");
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export const get = (path, parameters = {}) => request("GET", path + query(parameters));
export const post = (path, body) => request("POST", path, body);
export const patch = (path, body) => request("PATCH", path, body);
export const remove = (path) => request("DELETE", path);

/** Resolves to the parsed JSON, to a Blob for a picture, or to null for no content. */
async function request(method, path, body) {
  const headers = { "X-Requested-With": "retrace" };
  if (body && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(`api/${path}`, { method, headers, body }).catch(() => null);
  // A proxy in front of a stopped server answers 502 or 504.
  if (!response || [502, 504].includes(response.status)) {
    server.dispatchEvent(new Event("lost"));
    throw new ApiError("Retrace does not answer. Check that it is running, and try again.", 0);
  }
  server.dispatchEvent(new Event("reached"));
  if (response.status === 204) return null;
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  const content = await (isJson ? response.json() : response.blob());
  if (response.ok) return content;
  if (response.status === 401) server.dispatchEvent(new Event("signed-out"));
  throw new ApiError(content.detail ?? `The server answered ${response.status}.`, response.status);
}
