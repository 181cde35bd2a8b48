import type { ProviderSchema, RemoteObject, SchemaMode } from "../engine/ports/provider.ts";
import { attributesType, impliedType } from "../schema/implied-type.ts";
import { nullValue } from "../values/construct.ts";
import type { Type } from "../values/type.ts";
import type { Value } from "../values/value.ts";
import type { Decoded, Draft } from "./protocol/codec.ts";
import { pack, unpack, unpackPrivate, type WireValue } from "./protocol/conversion.ts";
import type { Identity } from "./protocol/messages.ts";

type WireIdentity = Decoded<typeof Identity>;

interface WireObject {
  readonly state: WireValue | undefined;
  readonly private: Uint8Array;
  readonly identity: WireIdentity | undefined;
}

/** Packs and unpacks objects by the types that one provider's schema gives them. */
export class ObjectCodec {
  readonly #schema: ProviderSchema;
  readonly #identityTypes = new Map<string, Type | undefined>();

  constructor(schema: ProviderSchema) {
    this.#schema = schema;
  }

  pack(mode: SchemaMode, type: string, value: Value): Draft<WireValue> {
    return pack(value, this.#typeOf(mode, type));
  }

  unpack(mode: SchemaMode, type: string, wire: WireValue | undefined): Value {
    return unpack(wire, this.#typeOf(mode, type));
  }

  unpackObject(type: string, wire: WireObject): RemoteObject {
    return {
      value: this.unpack("managed", type, wire.state),
      private: unpackPrivate(wire.private),
      identity: this.unpackIdentity(type, wire.identity),
    };
  }

  /** A provider with a schema for it expects a value, if only a null. */
  packMeta(meta: Value | undefined): Draft<WireValue> | undefined {
    const type = this.#schema.providerMeta && impliedType(this.#schema.providerMeta);
    return type && pack(meta ?? nullValue(type), type);
  }

  packIdentity(type: string, identity: Value | undefined): Draft<WireIdentity> | undefined {
    if (!identity || identity.kind === "null") return undefined;
    const identityType = this.#identityType(type);
    return identityType && { data: pack(identity, identityType) };
  }

  unpackIdentity(type: string, wire: WireIdentity | undefined): Value | undefined {
    const identityType = wire && this.#identityType(type);
    const identity = identityType && unpack(wire?.data, identityType);
    return identity?.kind === "null" ? undefined : identity;
  }

  #typeOf(mode: SchemaMode, type: string): Type {
    const schema = this.#schema.resource(mode, type);
    if (!schema) throw new Error(`it has no type named "${type}".`);
    return impliedType(schema.block);
  }

  #identityType(type: string): Type | undefined {
    if (!this.#identityTypes.has(type)) {
      const schema = this.#schema.identity(type);
      this.#identityTypes.set(type, schema && attributesType(schema.attributes));
    }
    return this.#identityTypes.get(type);
  }
}
