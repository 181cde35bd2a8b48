import { formatSource } from "../addresses/provider.ts";
import { TERRAFORM_VERSION } from "../config/version.ts";
import type {
  ApplyRequest,
  Lease,
  MoveRequest,
  PlanRequest,
  Provider,
  ProviderSchema,
  RawObject,
  RemoteObject,
  Reply,
  SchemaMode,
} from "../engine/ports/provider.ts";
import { impliedType } from "../schema/implied-type.ts";
import { NULL } from "../values/construct.ts";
import { DYNAMIC } from "../values/type.ts";
import type { Value } from "../values/value.ts";
import type { PluginMemory } from "./cache/plugin-memory.ts";
import { RecentValidations } from "./cache/recent-validations.ts";
import { describeFailure, exchange } from "./exchange.ts";
import { ObjectCodec } from "./object-codec.ts";
import { type Connection, PluginFailure } from "./process/connection.ts";
import { CALLS, type Call } from "./protocol/calls.ts";
import type { Draft } from "./protocol/codec.ts";
import { pack, packRaw, unpack, unpackPath, unpackPrivate, unpackProblem, unpackTime } from "./protocol/conversion.ts";

type Answer<Method extends Exclude<keyof Provider, "schema">> = ReturnType<Required<Provider>[Method]>;

export interface PluginParts {
  readonly name: string;
  readonly schema: ProviderSchema;
  readonly connection: Connection;
  readonly memory: PluginMemory | undefined;
  /** Takes the process back. One that is `pristine` can serve another configuration. */
  release(pristine: boolean): Promise<void>;
}

/** Deferral is left out on purpose: some providers misbehave when they see it. */
const capabilities = { writeOnly: true, plannedPrivate: true, computedBlocks: true };
const NO_OBJECT: RemoteObject = { value: NULL, private: undefined, identity: undefined };
const NO_LEASE: Lease = { private: undefined, renewAt: undefined };
const VALIDATIONS = {
  managed: CALLS.validateManaged,
  data: CALLS.validateData,
  ephemeral: CALLS.validateEphemeral,
  action: CALLS.validateAction,
};

/** A validation quicker than this is simply repeated. */
const SLOW_VALIDATION_MS = 50;

const nothing = (): object => ({});

export class PluginProvider implements Provider {
  readonly schema: ProviderSchema;
  readonly #parts: PluginParts;
  readonly #codec: ObjectCodec;
  readonly #validations = new RecentValidations();
  #pristine = true;
  #closing: Promise<void> | undefined;

  constructor(parts: PluginParts) {
    this.schema = parts.schema;
    this.#parts = parts;
    this.#codec = new ObjectCodec(parts.schema);
  }

  #ask<Request, Response, Result>(
    call: Call<Request, Response>,
    request: () => Draft<Request>,
    read: (response: Response) => Result,
    fallback: NoInfer<Result>,
  ): Promise<Reply & Result> {
    return exchange(this.#parts, call, request, read, fallback);
  }

  async validateConfig(config: Value): Promise<Reply> {
    const packed = pack(config, impliedType(this.schema.provider));
    const earlier = packed.msgpack && this.#parts.memory?.validation(config, packed.msgpack);
    if (earlier?.passed) return { problems: [] };
    const started = Date.now();
    const reply = await this.#ask(CALLS.validateProvider, () => ({ config: packed }), nothing, {});
    if (reply.problems.length === 0 && Date.now() - started >= SLOW_VALIDATION_MS) earlier?.remember();
    return reply;
  }

  configure(config: Value): Promise<Reply> {
    this.#pristine = false;
    this.#validations.forget();
    const type = impliedType(this.schema.provider);
    return this.#ask(
      CALLS.configure,
      () => ({ terraformVersion: TERRAFORM_VERSION, config: pack(config, type), capabilities }),
      nothing,
      {},
    );
  }

  validate(mode: SchemaMode, type: string, config: Value): Promise<Reply> {
    const call = VALIDATIONS[mode] as typeof CALLS.validateManaged;
    return this.#validations.validate(`${mode} ${type}`, config, () =>
      this.#ask(call, () => ({ type, config: this.#codec.pack(mode, type, config), capabilities }), nothing, {}),
    );
  }

  upgrade(type: string, raw: RawObject): Answer<"upgrade"> {
    return this.#ask(
      CALLS.upgrade,
      () => ({ type, version: raw.version, raw: packRaw(raw) }),
      ({ state }) => ({ value: this.#codec.unpack("managed", type, state) }),
      { value: NULL },
    );
  }

  upgradeIdentity(type: string, raw: RawObject): Answer<"upgradeIdentity"> {
    return this.#ask(
      CALLS.upgradeIdentity,
      () => ({ type, version: raw.version, raw: packRaw(raw) }),
      ({ identity }) => ({ identity: this.#codec.unpackIdentity(type, identity) }),
      { identity: undefined },
    );
  }

  read(type: string, current: RemoteObject, meta: Value | undefined): Answer<"read"> {
    return this.#ask(
      CALLS.read,
      () => ({
        type,
        state: this.#codec.pack("managed", type, current.value),
        private: current.private,
        identity: this.#codec.packIdentity(type, current.identity),
        meta: this.#codec.packMeta(meta),
        capabilities,
      }),
      (response) => this.#codec.unpackObject(type, response),
      current,
    );
  }

  plan({ type, prior, proposed, config, meta, plannedPrivate }: PlanRequest): Answer<"plan"> {
    return this.#ask(
      CALLS.plan,
      () => ({
        type,
        prior: this.#codec.pack("managed", type, prior.value),
        proposed: this.#codec.pack("managed", type, proposed),
        config: this.#codec.pack("managed", type, config),
        private: prior.private,
        plannedPrivate,
        identity: this.#codec.packIdentity(type, prior.identity),
        meta: this.#codec.packMeta(meta),
        capabilities,
      }),
      (response) => ({
        ...this.#codec.unpackObject(type, response),
        requiresReplace: response.requiresReplace.map(unpackPath),
        legacy: response.legacy,
      }),
      { ...NO_OBJECT, requiresReplace: [], legacy: false },
    );
  }

  apply({ type, prior, planned, config, meta }: ApplyRequest): Answer<"apply"> {
    const inDoubt = this.#parts.connection.usable;
    return this.#ask(
      CALLS.apply,
      () => ({
        type,
        prior: this.#codec.pack("managed", type, prior),
        planned: this.#codec.pack("managed", type, planned.value),
        config: this.#codec.pack("managed", type, config),
        private: planned.private,
        identity: this.#codec.packIdentity(type, planned.identity),
        meta: this.#codec.packMeta(meta),
      }),
      (response): RemoteObject & { legacy: boolean; inDoubt?: boolean } => ({
        ...this.#codec.unpackObject(type, response),
        legacy: response.legacy,
      }),
      { ...NO_OBJECT, legacy: false, inDoubt },
    );
  }

  import(type: string, by: { readonly id: string } | { readonly identity: Value }): Answer<"import"> {
    return this.#ask(
      CALLS.import,
      () => ({
        type,
        ...("id" in by ? { id: by.id } : { identity: this.#codec.packIdentity(type, by.identity) }),
        capabilities,
      }),
      ({ objects }) => ({
        objects: objects.map((object) => ({ ...this.#codec.unpackObject(object.type, object), type: object.type })),
      }),
      { objects: [] },
    );
  }

  async generateConfig(type: string, object: Value): Answer<"generateConfig"> {
    if (!this.schema.generatesConfig) return undefined;
    const reply = await this.#ask(
      CALLS.generateConfig,
      () => ({ type, state: this.#codec.pack("managed", type, object) }),
      ({ config }) => ({ config: this.#codec.unpack("managed", type, config) }),
      { config: NULL },
    );
    return reply;
  }

  move(request: MoveRequest): Answer<"move"> {
    return this.#ask(
      CALLS.move,
      () => ({
        sourceProvider: formatSource(request.source),
        sourceType: request.sourceType,
        version: request.raw.version,
        raw: packRaw(request.raw),
        type: request.targetType,
        private: request.private,
        rawIdentity: request.identity && packRaw(request.identity),
        identityVersion: request.identity?.version,
      }),
      (response) => this.#codec.unpackObject(request.targetType, response),
      NO_OBJECT,
    );
  }

  readData(type: string, config: Value, meta: Value | undefined): Answer<"readData"> {
    return this.#ask(
      CALLS.readData,
      () => ({ type, config: this.#codec.pack("data", type, config), meta: this.#codec.packMeta(meta), capabilities }),
      ({ state }) => ({ value: this.#codec.unpack("data", type, state) }),
      { value: NULL },
    );
  }

  openEphemeral(type: string, config: Value): Answer<"openEphemeral"> {
    return this.#ask(
      CALLS.openEphemeral,
      () => ({ type, config: this.#codec.pack("ephemeral", type, config), capabilities }),
      (response) => ({
        value: this.#codec.unpack("ephemeral", type, response.state),
        private: unpackPrivate(response.private),
        renewAt: unpackTime(response.renewAt),
      }),
      { ...NO_LEASE, value: NULL },
    );
  }

  renewEphemeral(type: string, lease: Lease): Answer<"renewEphemeral"> {
    return this.#ask(
      CALLS.renewEphemeral,
      () => ({ type, private: lease.private }),
      (response) => ({ private: unpackPrivate(response.private), renewAt: unpackTime(response.renewAt) }),
      { ...lease, renewAt: undefined },
    );
  }

  closeEphemeral(type: string, lease: Lease): Promise<Reply> {
    return this.#ask(CALLS.closeEphemeral, () => ({ type, private: lease.private }), nothing, {});
  }

  planAction(type: string, config: Value): Promise<Reply> {
    const request = () => ({ type, config: this.#codec.pack("action", type, config), capabilities });
    return this.#ask(CALLS.planAction, request, nothing, {});
  }

  async invokeAction(type: string, config: Value, report: (message: string) => void): Promise<Reply> {
    const call = CALLS.invokeAction;
    let reply: Reply | undefined;
    try {
      const body = call.request.encode({ type, config: this.#codec.pack("action", type, config), capabilities });
      await this.#parts.connection.follow(call, body, type, (event) => {
        const { progress, completed } = call.response.decode(event);
        if (progress) report(progress.text);
        if (completed) reply = { problems: completed.problems.map(unpackProblem) };
      });
      if (!reply) throw new PluginFailure("call", "ended the action without saying how it went.");
      return reply;
    } catch (cause) {
      return { problems: [...(reply?.problems ?? []), describeFailure(this.#parts.name, cause)] };
    }
  }

  async callFunction(name: string, args: readonly Value[]): Answer<"callFunction"> {
    const signature = this.schema.function(name);
    if (!signature) return { error: `the provider has no function named "${name}"`, argument: undefined };
    const { parameters, variadic, returns } = signature;
    const { problems, value, error } = await this.#ask(
      CALLS.callFunction,
      () => ({ name, args: args.map((arg, index) => pack(arg, (parameters[index] ?? variadic)?.type ?? DYNAMIC)) }),
      ({ result, error }) => ({ value: error ? NULL : unpack(result, returns), error }),
      { value: NULL, error: undefined },
    );
    if (problems[0]) return { error: problems[0].detail, argument: undefined };
    return error ? { error: error.text, argument: error.argument } : { value };
  }

  async stop(): Promise<void> {
    if (this.#closing) return;
    this.#pristine = false;
    await this.#ask(CALLS.stop, nothing, nothing, {});
  }

  close(): Promise<void> {
    this.#closing ??= this.#parts.release(this.#pristine);
    return this.#closing;
  }
}
