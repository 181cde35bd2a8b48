import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import type { BodyContent } from "../../syntax/content.ts";
import { legacyWarning } from "../../syntax/legacy.ts";
import { literalString } from "../../syntax/static.ts";
import type { Attribute, Block, Body, Expression } from "../../syntax/tree.ts";
import type { NestedProvisioner, ProvisionerType } from "../model.ts";
import { isInstanceKey } from "../read-reference.ts";
import { referencesInBody } from "../references.ts";
import { blocksOf, keyword, ownBody, refusal, rejectReserved, shape } from "./arguments.ts";
import { contentWithConnection, decodeConnection } from "./connection.ts";

const TYPES = ["local-exec", "remote-exec", "file"] as const;
const REMOVED_TYPES = ["chef", "habitat", "puppet", "salt-masterless"];
const PROVISIONER = shape(["when", "on_failure"], { connection: 0, _: 0, lifecycle: 0 }, { partial: true });

export function decodeProvisionerType(label: string, range: Range, diagnostics: Diagnostics): ProvisionerType {
  const type = TYPES.find((each) => each === label);
  if (type) return type;
  const advice = "Run the tool's own command line with remote-exec or local-exec.";
  const detail = `The types are local-exec, remote-exec and file.${didYouMean(label, TYPES)}`;
  diagnostics.push(
    REMOVED_TYPES.includes(label)
      ? refusal(`the ${label} provisioner`, advice, range)
      : error(`Unknown provisioner type "${label}"`, detail, range),
  );
  return "local-exec";
}

export function decodeOnFailure({ attributes }: BodyContent, diagnostics: Diagnostics): "fail" | "continue" {
  return keyword(attributes.get("on_failure"), ["continue", "fail"], diagnostics) ?? "fail";
}

/** The `connection` and `provisioner` blocks of a resource or a `removed` block. */
export function decodeProvisioning(
  content: BodyContent,
  diagnostics: Diagnostics,
): { connection: Body | undefined; provisioners: NestedProvisioner[] } {
  const connection = decodeConnection(content, diagnostics);
  const provisioners = blocksOf(content, "provisioner").map((block) => decodeProvisioner(block, diagnostics));
  const atDestroy = provisioners.filter(({ when }) => when === "destroy");
  if (atDestroy.length > 0) {
    for (const body of [connection, ...atDestroy.flatMap((each) => [each.body, each.connection])]) {
      if (body) checkDestroyReferences(body, diagnostics);
    }
  }
  return { connection, provisioners };
}

function decodeProvisioner({ labels: [label = ""], body, header }: Block, diagnostics: Diagnostics): NestedProvisioner {
  const type = decodeProvisionerType(label, header, diagnostics);
  const content = contentWithConnection(body, PROVISIONER, diagnostics);
  rejectReserved(content, ["lifecycle"], diagnostics);
  const own = ownBody(content, diagnostics);
  return {
    type,
    when: keyword(content.attributes.get("when"), ["create", "destroy"], diagnostics) ?? "create",
    onFailure: decodeOnFailure(content, diagnostics),
    connection: decodeConnection(content, diagnostics),
    body: { ...own, attributes: own.attributes.map((attribute) => inlineAsList(attribute, diagnostics)) },
    range: header,
  };
}

/** Whether an expression is a string whatever its variables hold. */
export function isText(expression: Expression): boolean {
  if (expression.kind === "jsonString") return isText(expression.inner);
  return expression.kind === "template" || literalString(expression) !== undefined;
}

function inlineAsList(attribute: Attribute, diagnostics: Diagnostics): Attribute {
  const { name, nameRange, expression } = attribute;
  if (name !== "inline" || !isText(expression)) return attribute;
  diagnostics.push(legacyWarning("inline as one string", nameRange));
  return { ...attribute, expression: { kind: "tuple", items: [expression], range: expression.range } };
}

function checkDestroyReferences(body: Body, diagnostics: Diagnostics): void {
  for (const reference of referencesInBody(body)) {
    if (isInstanceKey(reference) || ["self", "path", "terraform", "providerFunction"].includes(reference.kind))
      continue;
    diagnostics.push(
      error(
        "Invalid reference from destroy provisioner",
        "Inside a resource, a destroy-time provisioner and its connection may use only self, count.index, each.key, path and terraform. The destroy { } block of a named provisioner may refer to anything.",
        reference.range,
      ),
    );
  }
}
