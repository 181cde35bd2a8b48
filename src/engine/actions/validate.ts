import { callersOf, readsCaller } from "../../config/graph/actions.ts";
import type { ActionNode } from "../../config/graph/model.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { decodeBody } from "../../schema/decode.ts";
import { UNKNOWN } from "../../values/construct.ts";
import { actionAddress, actionExpansion, withCaller } from "../evaluate/action.ts";
import type { ModuleInstance } from "../evaluate/module-instance.ts";
import type { ProviderPool } from "../providers/pool.ts";
import { reportUnknownType } from "../providers/subjects.ts";
import { validateConfig } from "../providers/validate.ts";

/** An action that reads `caller` is checked against the type of each resource that triggers it. */
export async function validateAction(
  providers: ProviderPool,
  node: ActionNode,
  module: ModuleInstance,
  diagnostics: Diagnostics,
): Promise<void> {
  const { evaluator } = module;
  const { body, range, repetition, type } = node.config;
  const providerAddress = node.provider?.node.address;
  const providerSchema = providerAddress && providers.schema(providerAddress.source);
  if (!providerAddress || !providerSchema) return;
  const schema = providerSchema.resource("action", type);
  if (!schema) return reportUnknownType(providerSchema, providerAddress, node.config, range, diagnostics);
  const callers = readsCaller(node.config) ? callersOf(evaluator.graph, node) : [];
  const address = actionAddress({ node, module, member: { key: undefined } });
  for (const caller of callers.length > 0 ? callers.map((each) => evaluator.placeholder(each)) : [UNKNOWN]) {
    const value = await evaluator.run(diagnostics, (own) => {
      actionExpansion(node, module);
      return decodeBody(body, schema.block, withCaller(module.scope({ anyInstance: repetition?.kind }), caller), own);
    });
    if (!value) return;
    const provider = await providers.unconfigured(providerAddress.source);
    await validateConfig(
      { address, provider, providerAddress, schema, meta: undefined, body, range, diagnostics },
      value,
    );
  }
}
