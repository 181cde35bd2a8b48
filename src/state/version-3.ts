import { formatModule } from "../addresses/address.ts";
import { type Json, JsonNumber, stringifyJson } from "../values/json.ts";
import { impliedValue, typeToJson } from "../values/json-codec.ts";
import { listType, mapType, type Type } from "../values/type.ts";
import { typesEqual } from "../values/type-relations.ts";
import { Fields, ShapeError } from "./fields.ts";
import { objectJson } from "./object-json.ts";

/** "aws_instance.web.0" or "data.aws_ami.base" */
const RESOURCE_KEY = /^(data\.)?([^.]+)\.([^.]+)(?:\.(\d+))?$/;

/** The state of Terraform 0.7 to 0.11 as version 4. Its objects stay flat until their providers upgrade them. */
export function fromVersion3(state: Fields): Json {
  const modules = state.list("modules").map((json) => new Fields(json, "a module"));
  const root = modules.find((module) => module.texts("path").length <= 1);
  const outputs = Array.from(
    root?.entries("outputs") ?? [],
    ([name, json]) => [name, output(new Fields(json, "an output"))] as const,
  );
  return objectJson({
    serial: state.raw("serial"),
    lineage: state.raw("lineage"),
    outputs: new Map(outputs),
    resources: modules.flatMap((module) => {
      const path = formatModule(
        module
          .texts("path")
          .slice(1)
          .map((name) => ({ name, key: undefined })),
      );
      return Array.from(module.entries("resources"), ([key, json]) => resource(path, key, new Fields(json, key)));
    }),
  });
}

function output(fields: Fields): Json {
  const value = fields.raw("value") ?? null;
  return objectJson({
    value,
    type: typeToJson(asCollections(impliedValue(value).type)),
    sensitive: fields.flag("sensitive"),
  });
}

/** Version 3 knows only lists and maps, so whatever has elements of one type is taken for one. */
function asCollections(type: Type): Type {
  const isUniform = (types: readonly Type[], first: Type): boolean => types.every((each) => typesEqual(each, first));
  if (type.kind === "tuple") {
    const [first] = type.elements;
    return first && isUniform(type.elements, first) ? listType(asCollections(first)) : type;
  }
  if (type.kind !== "object") return type;
  const [first, ...others] = type.attributes.values();
  return first && isUniform(others, first) ? mapType(asCollections(first)) : type;
}

function resource(module: string, key: string, fields: Fields): Json {
  const [, data, type, name, index] = RESOURCE_KEY.exec(key) ?? [];
  if (type === undefined) throw new ShapeError(`${JSON.stringify(key)} is not the address of a resource`);
  // Before Terraform 0.11, it was named without the word "provider", and only if it had an alias.
  const written = fields.text("provider") || (type.split("_", 1)[0] ?? type);
  const instance = (json: Json, deposed?: string): Json =>
    objectJson({ ...flatObject(new Fields(json, key)), index_key: index && new JsonNumber(index), deposed });
  const primary = fields.raw("primary");
  return objectJson({
    module,
    mode: data ? "data" : "managed",
    type,
    name,
    provider: /(^|\.)provider\./.test(written) ? written : `provider.${written}`,
    instances: [
      ...(primary ? [instance(primary)] : []),
      ...fields.list("deposed").map((json, at) => instance(json, (at + 1).toString(16).padStart(8, "0"))),
    ],
  });
}

function flatObject(fields: Fields): Record<string, Json | undefined> {
  const meta = new Map(fields.entries("meta"));
  const version = meta.get("schema_version");
  meta.delete("schema_version");
  return {
    status: fields.flag("tainted") ? "tainted" : undefined,
    schema_version: typeof version === "string" && /^\d+$/.test(version) ? new JsonNumber(version) : version,
    attributes_flat: new Map([["id", fields.text("id")], ...fields.entries("attributes")]),
    private: meta.size > 0 ? Buffer.from(stringifyJson(meta)).toString("base64") : undefined,
  };
}
