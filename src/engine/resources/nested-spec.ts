import type { NestedProvisioner, ResourceConfig } from "../../config/model.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import type { Scope } from "../../language/scope.ts";
import { Arguments } from "../hosts/arguments.ts";
import { checkConnection, decodeConnection } from "../hosts/connection.ts";
import { NESTED_SCHEMAS } from "../hosts/schemas.ts";

export interface NestedSpec {
  readonly given: Arguments;
  readonly connection: Arguments | undefined;
}

export function decodeNested(
  provisioner: NestedProvisioner,
  owner: Pick<ResourceConfig, "connection" | "range">,
  scope: Scope,
  diagnostics: Diagnostics,
): NestedSpec {
  const { type, range } = provisioner;
  const given = Arguments.decode(provisioner.body, NESTED_SCHEMAS[type], range, scope, diagnostics);
  const shared = decodeConnection(owner.connection, owner.range, scope, diagnostics);
  const connection = decodeConnection(provisioner.connection, range, scope, diagnostics)?.over(shared) ?? shared;
  if (hasErrors(diagnostics)) return { given, connection };
  if (type === "file") given.requireOne(["source", "content"]);
  if (type === "remote-exec") given.requireOne(["inline", "script", "scripts"]);
  if (type !== "local-exec" && connection) checkConnection(connection);
  return { given, connection };
}
