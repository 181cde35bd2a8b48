import { type BlockAddress, formatModule, formatStatic, staticPrefix } from "../../addresses/address.ts";

/** The name under which an instance finds a block that it depends on. Separate instances of a module never meet. */
export function dependencyName(dependent: BlockAddress, label: string): string {
  const prefix = staticPrefix(dependent.module);
  const sameModule = label.startsWith(prefix) && !label.startsWith("module.", prefix.length);
  return sameModule ? `${label} ${formatModule(dependent.module)}` : `${label} *`;
}

/** The names under which an instance is found. */
export function ownNames(address: BlockAddress): string[] {
  const label = formatStatic(address);
  return [`${label} ${formatModule(address.module)}`, `${label} *`];
}
