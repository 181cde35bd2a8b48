import {
  formatStatic,
  formatStaticModule,
  type InstanceAddress,
  staticPrefix,
  type Target,
  targetContains,
} from "../../addresses/address.ts";
import type { PlanOptions } from "../model/plan.ts";

/** The address of a block or a module, without keys. */
export function labelOf(target: Target): string {
  return target.kind === "block" ? formatStatic(target) : formatStaticModule(target.module);
}

export function namesBlock(target: Target, label: string): boolean {
  if (target.kind === "block") return formatStatic(target) === label;
  return label.startsWith(staticPrefix(target.module));
}

/** Whether `-target` and `-exclude` let an address in by name, whatever depends on what. */
export function isCovered(
  { targets, excludes }: Pick<PlanOptions, "targets" | "excludes">,
  address: InstanceAddress,
): boolean {
  const names = (target: Target): boolean => targetContains(target, address);
  return (targets.length === 0 || targets.some(names)) && !excludes.some(names);
}
