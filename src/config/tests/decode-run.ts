import { posix } from "node:path";
import type { Target } from "../../addresses/address.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { targetOf } from "../../syntax/addresses.ts";
import { type BodyContent, bodyContent, justAttributes } from "../../syntax/content.ts";
import { staticExpression } from "../../syntax/static.ts";
import type { Attribute, Block, Expression } from "../../syntax/tree.ts";
import { checkName, constantBool, constantString, keyword, listItems, onlyBlock, shape } from "../decode/arguments.ts";
import { decodeConditions } from "../decode/conditions.ts";
import { decodePassedProviders } from "../decode/module-call.ts";
import { decodeConstraint } from "../decode/version-constraint.ts";
import { isLocalSource } from "../load.ts";
import type { ModuleCall } from "../model.ts";
import { decodeOverrides, OVERRIDE_BLOCKS } from "./decode-mocks.ts";
import type { RunBlock, RunPlanOptions } from "./model.ts";

export function adviceOnExperiments(name: string): string | undefined {
  const experimental = name === "skip_cleanup" || name === "backend";
  return experimental ? "It is an experiment of Terraform's. Stemform always starts empty and cleans up." : undefined;
}

const RUN = {
  ...shape(["command", "providers", "expect_failures", "state_key", "parallel"], {
    plan_options: 0,
    assert: 0,
    variables: 0,
    module: 0,
    ...OVERRIDE_BLOCKS,
  }),
  advice: adviceOnExperiments,
};
const PLAN_OPTIONS = shape(["mode", "refresh", "replace", "target"]);
const MODULE = shape(["source", "version"], {}, { required: ["source"] });

export function decodeRunBlock(
  { labels: [name = ""], body, header }: Block,
  parallelByDefault: boolean,
  diagnostics: Diagnostics,
): RunBlock {
  checkName("run block", name, header, diagnostics);
  const content = bodyContent(body, RUN, diagnostics);
  const { attributes } = content;
  const providers = attributes.get("providers")?.expression;
  const passed = providers && decodePassedProviders(providers, diagnostics);
  const module = decodeModuleUnderTest(name, onlyBlock(content, "module", diagnostics), diagnostics);
  return {
    name,
    command: keyword(attributes.get("command"), ["apply", "plan"], diagnostics) ?? "apply",
    options: decodePlanOptions(onlyBlock(content, "plan_options", diagnostics), diagnostics),
    variables: decodeVariables(content, diagnostics),
    providers: passed?.size ? passed : undefined,
    overrides: decodeOverrides(content, diagnostics),
    assertions: decodeConditions(content, "assert", diagnostics),
    expectedFailures: listItems(attributes.get("expect_failures"), diagnostics).map(staticExpression),
    module,
    stateKey: constantString(attributes.get("state_key"), diagnostics) ?? stateKeyOf(module),
    parallel: constantBool(attributes.get("parallel"), diagnostics) ?? parallelByDefault,
    range: header,
  };
}

/** Two spellings of one folder share a state. */
function stateKeyOf(module: ModuleCall | undefined): string {
  if (!module || !isLocalSource(module.source)) return module?.source ?? "";
  const folder = posix.normalize(`${module.source}/`).slice(0, -1);
  return folder === "." ? "./" : isLocalSource(`${folder}/`) ? folder : `./${folder}`;
}

export function decodeVariables(content: BodyContent, diagnostics: Diagnostics): Map<string, Expression> {
  const block = onlyBlock(content, "variables", diagnostics);
  const attributes = block ? justAttributes(block.body, diagnostics) : [];
  return new Map(Array.from(attributes, ([name, { expression }]) => [name, expression]));
}

function decodeModuleUnderTest(
  name: string,
  block: Block | undefined,
  diagnostics: Diagnostics,
): ModuleCall | undefined {
  if (!block) return undefined;
  const { attributes } = bodyContent(block.body, MODULE, diagnostics);
  return {
    name,
    source: constantString(attributes.get("source"), diagnostics) ?? "",
    version: decodeConstraint(attributes.get("version"), diagnostics),
    repetition: undefined,
    dependsOn: [],
    providers: undefined,
    inputs: new Map(),
    range: block.header,
  };
}

function decodePlanOptions(block: Block | undefined, diagnostics: Diagnostics): RunPlanOptions {
  const attributes = block && bodyContent(block.body, PLAN_OPTIONS, diagnostics).attributes;
  const mode = keyword(attributes?.get("mode"), ["normal", "refresh-only"], diagnostics) ?? "normal";
  const refresh = constantBool(attributes?.get("refresh"), diagnostics) ?? true;
  if (mode === "refresh-only" && !refresh) {
    const detail = "With mode = refresh-only and refresh = false there is nothing to do.";
    diagnostics.push(error("Incompatible plan options", detail, attributes?.get("refresh")?.range));
  }
  const replace = addressesIn(attributes?.get("replace"), diagnostics).flatMap((target) => {
    if (target.kind === "block" && (target.mode === "managed" || target.mode === "provisioner")) return [target];
    const detail = "Only resources and named provisioners can be replaced.";
    diagnostics.push(error("Invalid replace address", detail, attributes?.get("replace")?.range));
    return [];
  });
  return { mode, refresh, targets: addressesIn(attributes?.get("target"), diagnostics), replace };
}

function addressesIn(attribute: Attribute | undefined, diagnostics: Diagnostics): Target[] {
  return listItems(attribute, diagnostics).flatMap((item) => {
    const target = targetOf(staticExpression(item));
    const detail = "Write the address of a resource, provisioner or module, without quotes and with constant keys.";
    if (!target) diagnostics.push(error("Invalid address", detail, item.range));
    return target ?? [];
  });
}
