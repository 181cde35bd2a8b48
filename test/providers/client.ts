import { onTestFinished } from "vitest";
import { openCatalog } from "../../src/providers/catalog.ts";
import { impliedType } from "../../src/schema/implied-type.ts";
import { nullValue, objectOfType } from "../../src/values/construct.ts";
import { parseJson, stringifyJson } from "../../src/values/json.ts";
import { jsonToValue, valueToJson } from "../../src/values/json-codec.ts";
import type { Project } from "../rig/project.ts";

/** A catalog in which every provider is this program. It is closed when the test ends. */
export function catalogOf(folder: Project, executable: string, fingerprint?: string, env = {}) {
  const catalog = openCatalog({
    workingDirectory: folder.dir,
    environment: folder.environment({ STEMFORM_CACHE_DIR: folder.path("cache"), ...env }),
    locate: async () => ({ executable, fingerprint }),
  });
  onTestFinished(() => catalog.close());
  return catalog;
}

/** An object of a block's type: the given attributes, and null for the rest. */
export function objectFor(block, attributes: object = {}) {
  return objectOfType(impliedType(block), (name, type) =>
    name in attributes ? jsonToValue(parseJson(stringifyJson(attributes[name])), type) : nullValue(type),
  );
}

export const plain = (value) => JSON.parse(stringifyJson(valueToJson(value, value.type)));

/** Plans and applies a new object. */
export async function create(provider, type: string, attributes: object) {
  const config = objectFor(provider.schema.resource("managed", type).block, attributes);
  const prior = { value: nullValue(config.type), private: undefined, identity: undefined };
  const planned = await provider.plan({ type, prior, proposed: config, config, meta: undefined });
  return { planned, applied: await provider.apply({ type, prior: prior.value, planned, config, meta: undefined }) };
}
