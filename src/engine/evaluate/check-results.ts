import type { Node, ReferenceGraph } from "../../config/graph/model.ts";
import type { CheckResult } from "../../state/model.ts";
import { memo } from "../model/maps.ts";
import { type ConditionOutcome, worstStatus } from "./conditions.ts";

export interface CheckSubject {
  readonly kind: CheckResult["kind"];
  /** The address without keys. */
  readonly block: string;
  readonly address: string;
}

type Part = "validation" | "precondition" | "postcondition" | "assertion" | "data";

/** The latest outcome of every condition, as plans and states report them. */
export class CheckResults {
  private readonly blocks = new Map<string, Map<string, Map<Part, ConditionOutcome>>>();

  /** The block's instances are known, even if there are none. */
  expanded(block: string): void {
    memo(this.blocks, block, () => new Map());
  }

  /** The instance is unknown until reported, so that a plan which leaves it out does not pass on the others alone. */
  expect(block: string, address: string): void {
    this.partsOf(block, address);
  }

  report({ block, address }: CheckSubject, part: Part, outcome: ConditionOutcome): void {
    this.partsOf(block, address).set(part, outcome);
  }

  private partsOf(block: string, address: string): Map<Part, ConditionOutcome> {
    const objects = memo(this.blocks, block, () => new Map<string, Map<Part, ConditionOutcome>>());
    return memo(objects, address, () => new Map<Part, ConditionOutcome>());
  }

  /** What was not checked this time keeps its `earlier` result. */
  results(graph: ReferenceGraph, earlier: readonly CheckResult[] = []): CheckResult[] {
    const before = new Map(earlier.map((result) => [result.address, result]));
    return graph.nodes.flatMap((node): CheckResult[] => {
      const declared = declaredParts(node);
      if (!declared) return [];
      const found = this.blocks.get(node.label);
      const old = before.get(node.label);
      if (!found) return [old ?? { kind: declared.kind, address: node.label, status: "unknown", objects: [] }];
      const objects = new Map(old?.objects.map((object) => [object.address, object]));
      for (const [address, parts] of found) {
        const outcomes = declared.parts.map(
          (part): ConditionOutcome => parts.get(part) ?? { status: "unknown", messages: [] },
        );
        const unread = parts.get("data");
        if (unread) outcomes.push(unread);
        const status = worstStatus(outcomes.map((outcome) => outcome.status));
        objects.set(address, { address, status, messages: outcomes.flatMap((outcome) => outcome.messages) });
      }
      const status = worstStatus(Array.from(objects.values(), (object) => object.status));
      return [{ kind: declared.kind, address: node.label, status, objects: [...objects.values()] }];
    });
  }
}

function declaredParts(node: Node): { kind: CheckResult["kind"]; parts: Part[] } | undefined {
  if (node.kind === "check") return { kind: "check", parts: ["assertion"] };
  if (node.kind === "variable" && node.config.validations.length > 0) return { kind: "var", parts: ["validation"] };
  if (node.kind === "output" && node.config.preconditions.length > 0)
    return { kind: "output", parts: ["precondition"] };
  if (node.kind !== "block" || !("preconditions" in node.config)) return undefined;
  const parts: Part[] = [];
  if (node.config.preconditions.length > 0) parts.push("precondition");
  if (node.config.postconditions.length > 0) parts.push("postcondition");
  return parts.length > 0 ? { kind: "resource", parts } : undefined;
}
