import {
  bytes,
  type Decoded,
  type Field,
  flag,
  integer,
  type Message,
  message,
  nested,
  optional,
  repeated,
  text,
} from "./codec.ts";
import {
  AttributePath,
  ClientCapabilities,
  DynamicValue,
  Empty,
  Identity,
  Problem,
  type ProtocolVersion,
  RawState,
  Timestamp,
} from "./messages.ts";
import { IdentitySchemaResponse, SchemaResponse } from "./schema-messages.ts";

export interface Call<Request, Response> {
  readonly names: Readonly<Record<ProtocolVersion, string>>;
  readonly request: Message<Request>;
  readonly response: Message<Response>;
}

/** Two names are those of protocols 5 and 6. */
function call<Request, Response>(
  name: string | [string, string],
  request: Message<Request>,
  response: Message<Response>,
): Call<Request, Response> {
  const [five, six] = typeof name === "string" ? [name, name] : name;
  return { names: { 5: five, 6: six }, request, response };
}

export function pathOf(call: Pick<Call<never, never>, "names">, version: ProtocolVersion): string {
  return `/tfplugin${version}.Provider/${call.names[version]}`;
}

const value = (number: number): Field<Decoded<typeof DynamicValue> | undefined> =>
  optional(nested(number, DynamicValue));
const identity = (number: number): Field<Decoded<typeof Identity> | undefined> => optional(nested(number, Identity));
const problems = (number: number): Field<Decoded<typeof Problem>[]> => repeated(nested(number, Problem));
const capabilities = (number: number): Field<Decoded<typeof ClientCapabilities>> => nested(number, ClientCapabilities);
const deferred = (number: number): Field<Uint8Array | undefined> => optional(bytes(number));
const renewAt = optional(nested(2, Timestamp));

const Problems = message({ problems: problems(1) });
const TypedConfig = message({ type: text(1), config: value(2) });
const CapableConfig = message({ type: text(1), config: value(2), capabilities: capabilities(3) });
const UpgradeRequest = message({ type: text(1), version: integer(2), raw: nested(3, RawState) });
const LeaseRequest = message({ type: text(1), private: bytes(2) });
const Imported = message({ type: text(1), state: value(2), private: bytes(3), identity: identity(4) });

export const CALLS = {
  schema: call(["GetSchema", "GetProviderSchema"], Empty, SchemaResponse),
  identitySchemas: call("GetResourceIdentitySchemas", Empty, IdentitySchemaResponse),
  validateProvider: call(
    ["PrepareProviderConfig", "ValidateProviderConfig"],
    message({ config: value(1) }),
    message({ problems: problems(2) }),
  ),
  configure: call(
    ["Configure", "ConfigureProvider"],
    message({ terraformVersion: text(1), config: value(2), capabilities: capabilities(3) }),
    Problems,
  ),
  validateManaged: call(["ValidateResourceTypeConfig", "ValidateResourceConfig"], CapableConfig, Problems),
  validateData: call(["ValidateDataSourceConfig", "ValidateDataResourceConfig"], TypedConfig, Problems),
  validateEphemeral: call("ValidateEphemeralResourceConfig", TypedConfig, Problems),
  validateAction: call("ValidateActionConfig", TypedConfig, Problems),
  upgrade: call("UpgradeResourceState", UpgradeRequest, message({ state: value(1), problems: problems(2) })),
  upgradeIdentity: call(
    "UpgradeResourceIdentity",
    UpgradeRequest,
    message({ identity: identity(1), problems: problems(2) }),
  ),
  read: call(
    "ReadResource",
    message({
      type: text(1),
      state: value(2),
      private: bytes(3),
      meta: value(4),
      capabilities: capabilities(5),
      identity: identity(6),
    }),
    message({
      state: value(1),
      problems: problems(2),
      private: bytes(3),
      deferred: deferred(4),
      identity: identity(5),
    }),
  ),
  plan: call(
    "PlanResourceChange",
    message({
      type: text(1),
      prior: value(2),
      proposed: value(3),
      config: value(4),
      private: bytes(5),
      meta: value(6),
      capabilities: capabilities(7),
      identity: identity(8),
      plannedPrivate: bytes(9),
    }),
    message({
      state: value(1),
      requiresReplace: repeated(nested(2, AttributePath)),
      private: bytes(3),
      problems: problems(4),
      legacy: flag(5),
      deferred: deferred(6),
      identity: identity(7),
    }),
  ),
  apply: call(
    "ApplyResourceChange",
    message({
      type: text(1),
      prior: value(2),
      planned: value(3),
      config: value(4),
      private: bytes(5),
      meta: value(6),
      identity: identity(7),
    }),
    message({ state: value(1), private: bytes(2), problems: problems(3), legacy: flag(4), identity: identity(5) }),
  ),
  import: call(
    "ImportResourceState",
    message({ type: text(1), id: text(2), capabilities: capabilities(3), identity: identity(4) }),
    message({ objects: repeated(nested(1, Imported)), problems: problems(2), deferred: deferred(3) }),
  ),
  generateConfig: call(
    "GenerateResourceConfig",
    message({ type: text(1), state: value(2) }),
    message({ config: value(1), problems: problems(2) }),
  ),
  move: call(
    "MoveResourceState",
    message({
      sourceProvider: text(1),
      sourceType: text(2),
      version: integer(3),
      raw: nested(4, RawState),
      type: text(5),
      private: bytes(6),
      rawIdentity: optional(nested(7, RawState)),
      identityVersion: integer(8),
    }),
    message({ state: value(1), problems: problems(2), private: bytes(3), identity: identity(4) }),
  ),
  readData: call(
    "ReadDataSource",
    message({ type: text(1), config: value(2), meta: value(3), capabilities: capabilities(4) }),
    message({ state: value(1), problems: problems(2), deferred: deferred(3) }),
  ),
  openEphemeral: call(
    "OpenEphemeralResource",
    CapableConfig,
    message({ problems: problems(1), renewAt, state: value(3), private: bytes(4), deferred: deferred(5) }),
  ),
  renewEphemeral: call(
    "RenewEphemeralResource",
    LeaseRequest,
    message({ problems: problems(1), renewAt, private: bytes(3) }),
  ),
  closeEphemeral: call("CloseEphemeralResource", LeaseRequest, Problems),
  planAction: call("PlanAction", CapableConfig, message({ problems: problems(1), deferred: deferred(2) })),
  /** The answer is a stream of these. */
  invokeAction: call(
    "InvokeAction",
    CapableConfig,
    message({ progress: optional(nested(1, message({ text: text(1) }))), completed: optional(nested(2, Problems)) }),
  ),
  callFunction: call(
    "CallFunction",
    message({ name: text(1), args: repeated(nested(2, DynamicValue)) }),
    message({
      result: value(1),
      error: optional(nested(2, message({ text: text(1), argument: optional(integer(2)) }))),
    }),
  ),
  stop: call(["Stop", "StopProvider"], Empty, Empty),
};
