export type Load = ((name: string) => unknown) & Pick<NodeJS.Require, "resolve">;

const CALM = "--max-inlined-bytecode-size-cumulative=100 --interrupt-budget=400000";
const DEFAULTS = "--max-inlined-bytecode-size-cumulative=920 --interrupt-budget=67584";

/**
 * Makes Node 20 optimise later and inline less: its optimiser takes more from a short command than it gives back.
 * V8 refuses the code cache of Node's own modules under any flags but the defaults, so the result is a `require` that
 * restores those while it loads.
 */
export function calmOptimiser(load: Load): Load {
  const { setFlagsFromString } = load("node:v8") as typeof import("node:v8");
  const loaded = new Set(["node:fs", "node:path"]);
  const withDefaults = (name: string): unknown => {
    if (loaded.has(name)) return load(name);
    loaded.add(name);
    setFlagsFromString(DEFAULTS);
    try {
      return load(name);
    } finally {
      setFlagsFromString(CALM);
    }
  };
  setFlagsFromString(CALM);
  return Object.assign(withDefaults, { resolve: load.resolve });
}
