import type { BlockAddress } from "../../addresses/address.ts";
import { evaluate } from "../../language/evaluate.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import { attributeIn } from "../../syntax/content.ts";
import { objectValue, unknownValue } from "../../values/construct.ts";
import { STRING } from "../../values/type.ts";
import { isMapping } from "../../values/value.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { resourceConfig } from "../model/block-config.ts";

/** Whether a resource only stands for a host that exists without it. */
export function isStandIn({ mode, type }: BlockAddress): boolean {
  return mode === "managed" && (type === "terraform_data" || type === "null_resource");
}

/** Whether the resource instance at this address is a host itself, which ends with it. */
export function isRealMachine(machine: string | undefined): boolean {
  const address = machine === undefined ? undefined : parseInstanceAddress(machine);
  return address !== undefined && !isStandIn(address);
}

/**
 * An evaluator for the addresses that hosts will have. It sees the planned values, and besides that it knows that the
 * `output` of a `terraform_data` will be its `input`, also where a partial plan leaves that resource out:
 *
 *   input = var.hosts[count.index]
 *   connection { host = self.output }
 */
export function forecastOf(evaluator: Evaluator): Evaluator {
  return evaluator.quietCopy((block, key) => {
    const planned = evaluator.blockAt(block.address)?.value(key);
    const config = resourceConfig(block.node);
    if (config?.mode !== "managed" || config.type !== "terraform_data" || config.ignoreChanges.length > 0)
      return planned;
    const written = attributeIn(config.body, "input");
    const member = block.expansion().members.get(key);
    const input = written && member && evaluate(written.expression, block.scope(member), []);
    if (!input || input.kind === "unknown") return planned;
    const others = planned && isMapping(planned) ? planned.entries : [["id", unknownValue(STRING)] as const];
    return objectValue([...others, ["input", input], ["output", input]]);
  });
}
