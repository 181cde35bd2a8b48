import { locationOf, type Range } from "../../diagnostics/range.ts";
import { impliedType } from "../../schema/implied-type.ts";
import { absentBlocks } from "../../schema/members.ts";
import type { BlockSchema } from "../../schema/schema.ts";
import { withoutWriteOnly } from "../../schema/write-only.ts";
import { nullValue, objectOfType } from "../../values/construct.ts";
import { parseJson } from "../../values/json.ts";
import { jsonToValue } from "../../values/json-codec.ts";
import type { Value } from "../../values/value.ts";
import type { Provider, ProviderProblem, Reply, SchemaMode } from "../ports/provider.ts";
import { MockFiller, withUnknownComputed } from "./mock-values.ts";

/** How one instance is mocked. */
export interface Mock {
  readonly values: Value | undefined;
  readonly duringPlan: boolean;
  /** Only an override may be imported: it says that this very object exists. */
  readonly isOverride: boolean;
  readonly seed: string;
  /** The block that gives the values. */
  readonly range: Range | undefined;
}

const FINE: Reply = { problems: [] };
const NO_EXTRAS = { private: undefined, identity: undefined };
const NO_LEASE = { private: undefined, renewAt: undefined };
const NO_BLOCK: BlockSchema = { attributes: new Map(), blocks: new Map() };

function problem(summary: string, detail: string): ProviderProblem {
  return { severity: "error", summary, detail };
}

/** Takes its schema, validation and functions from the real provider, and asks it for nothing that reaches outside. */
export function mockProvider(real: Provider, mock: Mock): Provider {
  const blockOf = (mode: SchemaMode, type: string): BlockSchema => real.schema.resource(mode, type)?.block ?? NO_BLOCK;
  const filled = (object: Value, block: BlockSchema, gaps: "null" | "unknown"): Reply & { readonly value: Value } => {
    const filler = new MockFiller(mock.values, mock.seed);
    const value = withoutWriteOnly(filler.fill(object, block, gaps), block);
    const source = `In the mock${mock.range ? ` at ${locationOf(mock.range)}` : ""}`;
    const problems = filler.faults.map((fault) => problem("Failed to compute attribute", `${source}, ${fault}.`));
    return { value, problems };
  };
  return {
    schema: real.schema,
    validateConfig: async () => FINE,
    configure: async () => FINE,
    validate: (mode, type, config) => real.validate(mode, type, config),
    upgrade: async (type, raw) => ({
      ...FINE,
      value: jsonToValue(parseJson(raw.json), impliedType(blockOf("managed", type))),
    }),
    upgradeIdentity: async () => ({ ...FINE, identity: undefined }),
    read: async (_type, current) => ({ ...FINE, ...current }),
    async plan({ type, prior, proposed }) {
      const block = blockOf("managed", type);
      const rest = { private: prior.private, identity: prior.identity, requiresReplace: [], legacy: false };
      const isNew = prior.value.kind === "null";
      if (isNew && mock.duringPlan) return { ...rest, ...filled(proposed, block, "null") };
      return {
        ...FINE,
        ...rest,
        value: withoutWriteOnly(isNew ? withUnknownComputed(proposed, block) : proposed, block),
      };
    },
    apply: async ({ type, planned }) => ({
      ...planned,
      ...filled(planned.value, blockOf("managed", type), "unknown"),
      legacy: false,
    }),
    async import(type) {
      const detail = "A mock provider has nothing to import. Give that resource an override_resource block.";
      if (!mock.isOverride) return { problems: [problem("Invalid import request", detail)], objects: [] };
      const block = blockOf("managed", type);
      const { value, problems } = filled(emptyObject(block), block, "null");
      return { problems, objects: [{ ...NO_EXTRAS, type, value }] };
    },
    move: (request) => real.move(request),
    readData: async (type, config) => filled(config, blockOf("data", type), "null"),
    openEphemeral: async (type, config) => ({ ...NO_LEASE, ...filled(config, blockOf("ephemeral", type), "null") }),
    renewEphemeral: async () => ({ ...FINE, ...NO_LEASE }),
    closeEphemeral: async () => FINE,
    planAction: async () => FINE,
    invokeAction: async () => FINE,
    callFunction: (name, args) => real.callFunction(name, args),
    stop: async () => {},
    close: async () => {},
  };
}

function emptyObject(block: BlockSchema): Value {
  return objectOfType(impliedType(block), (name, type) => {
    const nested = block.blocks.get(name);
    return nested ? absentBlocks(nested) : nullValue(type);
  });
}
