// Protocol 6: each call is decoded, handed to a block type, and answered with what that reported.
import { DiagnosticError, fail } from "../diagnostics/diagnostic.ts";
import { CALLS, type Call, pathOf } from "../providers/protocol/calls.ts";
import type { Draft } from "../providers/protocol/codec.ts";
import { pack, packPath, packProblem, unpack, type WireValue } from "../providers/protocol/conversion.ts";
import { encodeSchema } from "../providers/protocol/schema-encoding.ts";
import { impliedType } from "../schema/implied-type.ts";
import type { BlockSchema } from "../schema/schema.ts";
import { parseJson } from "../values/json.ts";
import { jsonToValue } from "../values/json-codec.ts";
import { attributeStep } from "../values/path.ts";
import type { Value } from "../values/value.ts";
import { problemFrom } from "./arguments.ts";
import type { BlockType, DataType, ResourceType } from "./block-types.ts";
import { MUTATE } from "./mutate/resource.ts";
import { NOOP } from "./noop.ts";
import type { LogicalProvider } from "./provider.ts";
import { PROVIDER_SCHEMA } from "./schemas.ts";
import type { Service } from "./server.ts";
import { Session } from "./session.ts";
import { VERIFY } from "./verify.ts";

const RESOURCES: ReadonlyMap<string, ResourceType> = new Map([
  ["logical_mutate", MUTATE],
  ["logical_noop", NOOP],
]);
const DATA: ReadonlyMap<string, DataType> = new Map([["logical_verify", VERIFY]]);

function typeNamed<T>(types: ReadonlyMap<string, T>, name: string): T {
  return types.get(name) ?? fail("Unknown type", `The logical provider has no ${name}.`);
}

const decode = (wire: WireValue | undefined, schema: BlockSchema): Value => unpack(wire, impliedType(schema));
const encode = (value: Value, schema: BlockSchema): Draft<WireValue> => pack(value, impliedType(schema));

function schemasOf(types: ReadonlyMap<string, BlockType>): { key: string; value: Uint8Array }[] {
  return Array.from(types, ([key, { schema }]) => ({ key, value: encodeSchema({ version: 0, block: schema }) }));
}

export function providerService(provider: LogicalProvider): Service {
  const service = new Map<string, (request: Uint8Array) => Promise<Uint8Array>>();

  function serve<Request, Response>(
    call: Call<Request, Response>,
    answer: (request: Request, session: Session) => Promise<Draft<Response> | undefined>,
  ): void {
    service.set(pathOf(call, 6), async (bytes) => {
      const session = new Session(provider);
      const response = await provider.track(answer(call.request.decode(bytes), session)).catch((cause) => {
        if (!(cause instanceof DiagnosticError)) throw cause;
        session.diagnostics.push(...cause.diagnostics);
        return undefined;
      });
      const problems = session.diagnostics.map((diagnostic) =>
        packProblem(problemFrom({ ...diagnostic, detail: provider.sensitiveOutputs.mask(diagnostic.detail) })),
      );
      return call.response.encode({ ...(response as object | undefined), problems } as Draft<Response>);
    });
  }

  const validate =
    (types: ReadonlyMap<string, BlockType>) =>
    async ({ type, config }: { type: string; config: WireValue | undefined }, session: Session): Promise<undefined> => {
      const { schema, check } = typeNamed(types, type);
      check(session.arguments(decode(config, schema)), session);
    };

  serve(CALLS.schema, async () => ({
    provider: encodeSchema({ version: 0, block: PROVIDER_SCHEMA }),
    managed: schemasOf(RESOURCES),
    data: schemasOf(DATA),
    capabilities: { schemaOptional: true },
  }));
  serve(CALLS.identitySchemas, async () => undefined);
  serve(
    CALLS.validateProvider,
    async ({ config }, session) => void session.checkLogin(decode(config, PROVIDER_SCHEMA)),
  );
  serve(CALLS.configure, async ({ config }, session) => {
    provider.login = decode(config, PROVIDER_SCHEMA);
    return void session.checkLogin(provider.login);
  });
  serve(CALLS.validateManaged, validate(RESOURCES));
  serve(CALLS.validateData, validate(DATA));
  serve(CALLS.upgrade, async ({ type, raw }) => {
    const { schema } = typeNamed(RESOURCES, type);
    return { state: encode(jsonToValue(parseJson(Buffer.from(raw.json).toString()), impliedType(schema)), schema) };
  });
  serve(CALLS.read, async ({ type, state }, session) => {
    const { schema, read } = typeNamed(RESOURCES, type);
    return { state: encode(await read(decode(state, schema), session), schema) };
  });
  serve(CALLS.plan, async (request, session) => {
    const { schema, plan } = typeNamed(RESOURCES, request.type);
    const { value, replacedBy, note } = plan(decode(request.prior, schema), decode(request.proposed, schema), session);
    return {
      state: encode(value, schema),
      requiresReplace: replacedBy === undefined ? [] : [packPath([attributeStep(replacedBy)])],
      // A replacement is planned in two calls, and its delete is given what the second one returns.
      private: note === undefined ? request.private : Buffer.from(note),
    };
  });
  serve(CALLS.apply, async (request, session) => {
    const { schema, apply } = typeNamed(RESOURCES, request.type);
    const [prior, planned] = [decode(request.prior, schema), decode(request.planned, schema)];
    const note = Buffer.from(request.private).toString();
    return { state: encode(await apply({ prior, planned, note }, session), schema) };
  });
  serve(CALLS.import, async () =>
    fail(
      "Nothing to import",
      "To take over work that is done already, give the logical_mutate an expect block with adopt = true, and apply.",
    ),
  );
  serve(CALLS.readData, async ({ type, config }, session) => {
    const { schema, read } = typeNamed(DATA, type);
    await read(session.arguments(decode(config, schema)), session);
    return { state: config };
  });
  serve(CALLS.stop, async () => void provider.stop());
  return service;
}
