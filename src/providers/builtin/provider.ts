import { DiagnosticError, messageOf } from "../../diagnostics/diagnostic.ts";
import type {
  Lease,
  MoveRequest,
  Provider,
  ProviderProblem,
  ProviderSchema,
  RawObject,
  RemoteObject,
  Reply,
  SchemaMode,
} from "../../engine/ports/provider.ts";
import { blockSchema } from "../../schema/build.ts";
import { entryOf } from "../../schema/containers.ts";
import { impliedType } from "../../schema/implied-type.ts";
import { schemaForStored } from "../../schema/later-block.ts";
import type { BlockSchema, IdentitySchema, ResourceSchema } from "../../schema/schema.ts";
import { NULL, stringValue } from "../../values/construct.ts";
import { JsonError, parseJson } from "../../values/json.ts";
import { jsonToValue } from "../../values/json-codec.ts";
import { attributeStep } from "../../values/path.ts";
import type { Path, Value } from "../../values/value.ts";

interface BuiltinType {
  readonly schema: ResourceSchema;
  validate?(config: Value): readonly ProviderProblem[];
}

/** A resource that lives only in state. Its methods throw a DiagnosticError to refuse. */
export interface BuiltinResource extends BuiltinType {
  readonly identity?: IdentitySchema;
  plan(prior: Value, proposed: Value): { readonly value: Value; readonly requiresReplace: readonly Path[] };
  apply(planned: Value, config: Value): Value;
  decode?(raw: RawObject): Value;
  import?(id: Value): Value;
  move?(request: MoveRequest): Value;
}

export interface BuiltinData extends BuiltinType {
  read(config: Value): Value | Promise<Value>;
}

export interface BuiltinParts {
  readonly resources: ReadonlyMap<string, BuiltinResource>;
  readonly data: ReadonlyMap<string, BuiltinData>;
  readonly functions?: Pick<ProviderSchema, "function" | "functionNames"> & Pick<Provider, "callFunction">;
}

const FINE: Reply = { problems: [] };
const NO_ARGUMENTS: BlockSchema = blockSchema({});

export function assembleProvider({ resources, data, functions }: BuiltinParts): Provider {
  const typesOf = (mode: SchemaMode): ReadonlyMap<string, BuiltinType> | undefined =>
    mode === "managed" ? resources : mode === "data" ? data : undefined;
  const resource = (type: string): BuiltinResource => resources.get(type) ?? unsupported(`There is no ${type}.`);
  const noEphemeral = async (type: string): Promise<Reply & RemoteObject & Lease> => ({
    ...(await answer(() => unsupported(`There is no ephemeral ${type}.`))),
    renewAt: undefined,
  });
  const noAction = (type: string): Promise<Reply> => answer(() => unsupported(`There is no action ${type}.`));
  return {
    schema: {
      provider: NO_ARGUMENTS,
      providerMeta: undefined,
      plansDestroy: false,
      resource: (mode, type) => typesOf(mode)?.get(type)?.schema,
      identity: (type) => resources.get(type)?.identity,
      types: (mode) => [...(typesOf(mode)?.keys() ?? [])],
      function: (name) => functions?.function(name),
      functionNames: () => functions?.functionNames() ?? [],
    },
    validateConfig: async () => FINE,
    configure: async () => FINE,
    async validate(mode, type, config) {
      const found = typesOf(mode)?.get(type);
      if (!found) return answer(() => unsupported(`There is no ${type}.`));
      return { problems: [...misplaced(found.schema.block, config), ...(found.validate?.(config) ?? [])] };
    },
    upgrade: (type, raw) => answer(() => resource(type).decode?.(raw) ?? decodeRaw(raw, resource(type).schema)),
    upgradeIdentity: async () => ({ ...FINE, identity: undefined }),
    read: async (_type, current) => ({ ...FINE, ...current }),
    async plan({ type, prior, proposed }) {
      let requiresReplace: readonly Path[] = [];
      const reply = await answer(() => {
        const planned = proposed.kind === "null" ? undefined : resources.get(type)?.plan(prior.value, proposed);
        requiresReplace = planned?.requiresReplace ?? [];
        return planned?.value ?? proposed;
      });
      return { ...reply, requiresReplace, legacy: false };
    },
    apply: async ({ type, planned: { value }, config }) =>
      objectReply(value.kind === "null" ? value : (resources.get(type)?.apply(value, config) ?? value)),
    async import(type, by) {
      const id = "id" in by ? stringValue(by.id) : (entryOf(by.identity, "id") ?? NULL);
      const reply = await answer(() => resource(type).import?.(id) ?? unsupported(`A ${type} cannot be imported.`));
      return { problems: reply.problems, objects: reply.value.kind === "null" ? [] : [{ ...reply, type }] };
    },
    move: (request) =>
      answer(
        () =>
          resource(request.targetType).move?.(request) ??
          unsupported(`Nothing of another type can be moved to a ${request.targetType}.`),
      ),
    readData: (type, config) => answer(() => (data.get(type) ?? unsupported(`There is no ${type}.`)).read(config)),
    openEphemeral: noEphemeral,
    renewEphemeral: noEphemeral,
    closeEphemeral: noEphemeral,
    planAction: noAction,
    invokeAction: noAction,
    callFunction: async (name, args) =>
      functions?.callFunction(name, args) ?? { error: `there is no function ${name}`, argument: undefined },
    stop: async () => {},
    close: async () => {},
  };
}

export function unsupported(detail: string): never {
  throw new DiagnosticError([{ severity: "error", summary: "Unsupported operation", detail }]);
}

export function decodeRaw(raw: RawObject, schema: ResourceSchema): Value {
  return jsonToValue(parseJson(raw.json), impliedType((schemaForStored(schema, raw.json) ?? schema).block));
}

export function problemAt(name: string, summary: string, detail: string): ProviderProblem {
  return { severity: "error", summary, detail, path: [attributeStep(name)] };
}

function objectReply(value: Value): Reply & RemoteObject & { readonly legacy: boolean } {
  return { problems: FINE.problems, value, private: undefined, identity: undefined, legacy: false };
}

/** A provider's calls never reject for a reason that the user can act on. */
async function answer(work: () => Value | Promise<Value>): Promise<Reply & RemoteObject> {
  try {
    return objectReply(await work());
  } catch (cause) {
    if (cause instanceof DiagnosticError) return { ...objectReply(NULL), problems: cause.diagnostics };
    if (!(cause instanceof JsonError)) throw cause;
    const detail = `What the state holds for this object does not fit its type: ${messageOf(cause)}.`;
    return { ...objectReply(NULL), problems: [{ severity: "error", summary: "Invalid stored object", detail }] };
  }
}

function misplaced(block: BlockSchema, config: Value): ProviderProblem[] {
  const problems: ProviderProblem[] = [];
  for (const [name, { required, optional }] of block.attributes) {
    const unset = entryOf(config, name)?.kind === "null";
    if (required && unset) {
      problems.push(problemAt(name, "Missing required argument", `"${name}" must not be null.`));
    } else if (!required && !optional && !unset) {
      problems.push(problemAt(name, "Read-only attribute", `"${name}" is a result, and cannot be set. Remove it.`));
    }
  }
  return problems;
}
