// What the browser remembers. Where its settings forbid that, the page remembers until it is reloaded.

/** @returns {Pick<Storage, "getItem" | "setItem" | "removeItem">} */
function storage(name) {
  try {
    if (window[name]) return window[name];
  } catch (error) {
    console.warn(error);
  }
  const items = new Map();
  return { getItem: (key) => items.get(key) ?? null, setItem: items.set.bind(items), removeItem: items.delete.bind(items) };
}

export const lasting = storage("localStorage");
export const forThisTab = storage("sessionStorage");
