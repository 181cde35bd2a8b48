import { join } from "node:path";
import { compareText } from "../addresses/text-order.ts";

export interface ModuleFile {
  readonly path: string;
  readonly override: boolean;
}

/** Hidden files, and the backups that editors leave. */
export function isIgnoredFile(name: string): boolean {
  return name.startsWith(".") || name.endsWith("~") || (name.startsWith("#") && name.endsWith("#"));
}

export function isTofuFile(name: string): boolean {
  return /\.tofu(?:\.json)?$/.test(name);
}

/** The configuration files among a folder's names, in loading order. `x.tofu` takes the place of `x.tf`. */
export function moduleFiles(directory: string, names: readonly string[]): ModuleFile[] {
  const present = new Set(names);
  return names.toSorted(compareText).flatMap((name) => {
    const [, stem, extension, json = ""] = /^(.*)\.(tf|tofu)(\.json)?$/s.exec(name) ?? [];
    if (stem === undefined || isIgnoredFile(name)) return [];
    if (extension === "tf" && present.has(`${stem}.tofu${json}`)) return [];
    return [{ path: join(directory, name), override: stem === "override" || stem.endsWith("_override") }];
  });
}
