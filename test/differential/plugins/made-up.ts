import type { Observed } from "../harness-side.ts";

/** Hides the strings that a plugin makes up, wherever they turn up. Whether each is there, null or unknown still counts. */
export function madeUp(pattern: RegExp) {
  const hide = (node: object) => {
    for (const [key, value] of Object.entries(node)) {
      if (typeof value === "string") Object.assign(node, { [key]: value.replace(pattern, "MADE UP") });
      else if (typeof value === "object" && value !== null) hide(value);
    }
  };
  return (observed: Observed) => hide(observed);
}
