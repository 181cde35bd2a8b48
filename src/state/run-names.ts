import type { BlockName } from "../addresses/address.ts";

const RUN_TYPE = "terraform_data";
const RUN_PREFIX = "stemform__provisioner__";

/** The name under which a block is stored: a named run passes for a `terraform_data`. */
export function storedName(block: BlockName): BlockName {
  return block.mode === "provisioner" ? { mode: "managed", type: RUN_TYPE, name: RUN_PREFIX + block.name } : block;
}

export function shownName(stored: BlockName): BlockName {
  return stored.mode === "managed" && stored.type === RUN_TYPE && stored.name.startsWith(RUN_PREFIX)
    ? { mode: "provisioner", type: "provisioner", name: stored.name.slice(RUN_PREFIX.length) }
    : stored;
}

export const storedDependency = remembering((dependency) =>
  dependency.replace(/^((?:module\.[^.]+\.)*)provisioner\./, `$1${RUN_TYPE}.${RUN_PREFIX}`),
);

export const shownDependency = remembering((dependency) =>
  dependency.replace(/^((?:module\.[^.]+\.)*)terraform_data\.stemform__provisioner__/, "$1provisioner."),
);

/** A state lists every indirect dependency of every object, so the same few names come up millions of times. */
function remembering(rename: (dependency: string) => string): (dependency: string) => string {
  const renamed = new Map<string, string>();
  return (dependency) => {
    let name = renamed.get(dependency);
    if (name === undefined) {
      // A slice would keep the whole text of its state alive.
      const copy = Buffer.from(dependency).toString();
      name = rename(copy);
      renamed.set(copy, name);
    }
    return name;
  };
}
