// Requests to the station.

/** @param {string} path */
export async function request(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(30000) });
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response;
}

export const requestJson = async (path) => (await request(path)).json();
export const requestBytes = async (path) => (await request(path)).arrayBuffer();

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
