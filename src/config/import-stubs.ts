import { formatName } from "../addresses/address.ts";
import { type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import { targetOf } from "../syntax/addresses.ts";
import type { Body } from "../syntax/tree.ts";
import { decodeResource } from "./decode/resource.ts";
import type { Configuration, ImportConfig, Module, ResourceConfig } from "./model.ts";
import { withRootModule } from "./root-module.ts";

/** An empty block for an import's target, if that is a resource of this module which it does not declare. */
export function stubFor(
  { blocks }: Pick<Module, "blocks">,
  { to, provider, range }: ImportConfig,
): ResourceConfig | undefined {
  const target = targetOf(to, () => 0);
  if (target?.kind !== "block" || target.module.length > 0 || blocks.has(formatName(target))) return undefined;
  const body: Body = { syntax: "native", attributes: [], blocks: [], range };
  const stub = decodeResource({ type: "resource", labels: [target.type, target.name], body, header: range, range }, []);
  return { ...stub, provider: provider ?? stub.provider, generated: true };
}

/** For `-generate-config-out`: the configuration with such a block for each import that lacks one. */
export function withImportStubs(configuration: Configuration, diagnostics: Diagnostics): Configuration {
  const { module } = configuration.root;
  const blocks = new Map(module.blocks);
  for (const config of module.imports) {
    const stub = stubFor(module, config);
    if (stub && (config.forEach || config.to.kind === "index")) {
      const detail = `A block with count or for_each cannot be generated. Declare ${config.block} yourself, or import one object under a plain name and start from the result.`;
      diagnostics.push(error("Configuration for import target does not exist", detail, config.to.range));
    } else if (stub) blocks.set(formatName(stub), stub);
  }
  return withRootModule(configuration, { ...module, blocks });
}
