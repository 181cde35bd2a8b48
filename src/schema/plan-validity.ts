import { formatKey } from "../addresses/address.ts";
import { unknownValue } from "../values/construct.ts";
import { identical } from "../values/equality.ts";
import type { Value } from "../values/value.ts";
import { elementOf, elementsOf, entryOf, isSingle, mapElements } from "./containers.ts";
import { nestedUnder } from "./members.ts";
import type { BlockSchema, NestedBlockSchema } from "./schema.ts";

interface Trio {
  readonly prior: Value | undefined;
  readonly config: Value;
  readonly planned: Value;
}

/** The ways in which a provider's plan departs from the configuration. They name no value, as any may be secret. */
export function planFaults(block: BlockSchema, prior: Value, config: Value, planned: Value): string[] {
  const faults: string[] = [];
  checkObject(block, { prior, config, planned }, "", faults);
  return faults;
}

function checkObject(block: BlockSchema, { prior, config, planned }: Trio, at: string, faults: string[]): void {
  if (presenceDiffers(config, planned, at || "the object", faults)) return;
  for (const [key, plannedMember] of elementsOf(planned)) {
    const name = String(key);
    const configured = entryOf(config, name);
    const isLeftToProvider = block.blocks.get(name)?.block.computed && configured?.kind === "null";
    if (!configured || (!isLeftToProvider && alike(plannedMember, configured))) continue;
    const trio = { prior: entryOf(prior, name), config: configured, planned: plannedMember };
    const nested = block.blocks.get(name);
    if (nested) checkBlocks(nested, trio, `${at}.${name}`, faults);
    else checkAttribute(block, name, trio, `${at}.${name}`, faults);
  }
}

function checkAttribute(block: BlockSchema, name: string, trio: Trio, at: string, faults: string[]): void {
  const { prior, config, planned } = trio;
  const attribute = block.attributes.get(name);
  const unset = config.kind === "null";
  // Keeping the prior value is how a provider says that the configured one means the same.
  if (!unset && prior && prior.kind !== "null" && alike(planned, prior)) return;
  if (attribute?.computed && (unset || !attribute.optional)) return;
  if (planned.kind === "null" && (unset || attribute?.writeOnly)) return;
  const nested = nestedUnder(block, name);
  if (unset) faults.push(`${at} is neither configured nor computed, yet it has a planned value`);
  else if (!nested) faults.push(`${at} is planned with a value that is neither the configured nor the prior one`);
  else if (planned.kind === "unknown") faults.push(`${at} is configured, yet it is planned as unknown`);
  else if (!presenceDiffers(config, planned, at, faults)) checkElements(nested, trio, at, faults);
}

function checkBlocks(nested: NestedBlockSchema, trio: Trio, at: string, faults: string[]): void {
  const { config, planned } = trio;
  const many = !isSingle(nested.nesting);
  if (config.kind === "unknown") {
    faults.push(`${at} comes from a dynamic block that is not known yet, yet it has a planned value`);
  } else if (nested.block.computed && config.kind === "null" && !(many && planned.kind === "null")) {
    return;
  } else if (planned.kind === "unknown" || (many && [...elementsOf(planned)].some(([, e]) => e.kind === "unknown"))) {
    faults.push(`${at} has an unknown block, where only the attributes of a block may be unknown`);
  } else if (many && planned.kind === "null") {
    faults.push(`${at} is null, where having no blocks is written as an empty collection`);
  } else if (nested.nesting !== "set") {
    checkElements(nested, trio, at, faults);
  }
}

function checkElements({ nesting, block }: NestedBlockSchema, trio: Trio, at: string, faults: string[]): void {
  const { prior, config, planned } = trio;
  if (isSingle(nesting)) {
    checkObject(block, trio, at, faults);
    return;
  }
  const elements = [...elementsOf(planned)];
  const wanted = [...elementsOf(config)].length;
  // Elements of a set that hold unknowns may still turn out to be one.
  const mayShrink = nesting === "set" && !(planned.whollyKnown && config.whollyKnown);
  if (elements.length !== wanted && !mayShrink) {
    faults.push(`${at} has ${elements.length} elements in the plan and ${wanted} in the configuration`);
  } else if (nesting !== "set") {
    for (const [key, element] of elements) {
      const configured = elementOf(config, key);
      const where = at + formatKey(key);
      if (!configured) faults.push(`${where} is in the plan and not in the configuration`);
      else checkObject(block, { prior: elementOf(prior, key), config: configured, planned: element }, where, faults);
    }
  }
}

function presenceDiffers(config: Value, planned: Value, at: string, faults: string[]): boolean {
  if ((config.kind === "null") === (planned.kind === "null")) return false;
  faults.push(
    planned.kind === "null" ? `${at} is configured, yet planned as absent` : `${at} is planned, yet not configured`,
  );
  return true;
}

/** Providers may drop what is known about an unknown value. */
function alike(left: Value, right: Value): boolean {
  if (identical(left, right)) return true;
  return !left.whollyKnown && !right.whollyKnown && identical(unrefined(left), unrefined(right));
}

function unrefined(value: Value): Value {
  if (value.whollyKnown) return value;
  return value.kind === "unknown" ? unknownValue(value.type) : mapElements(value, unrefined);
}
