// Policies find what a configuration executes by looking for `provisioners` lists of `{ type, expressions }`. Every
// block of Stemform's own that executes something has such a list, so that those policies see it too.
import { hooksOf } from "../../config/hooks.ts";
import type {
  Module,
  NestedProvisioner,
  ProvisionerConfig,
  ProvisionerType,
  VerifyConfig,
} from "../../config/model.ts";
import { pathsIn } from "../../config/traversals.ts";
import type { Body, Expression } from "../../syntax/tree.ts";
import { formatPath } from "../../values/path.ts";
import { constantOf, expressionsOf } from "./expressions.ts";

interface Step {
  readonly type: ProvisionerType;
  readonly body: Body;
}

function stepJson({ type, body }: Step): object {
  return { type, expressions: expressionsOf(body, undefined) };
}

/** Terraform's entry. Under `connection { type = "local" }` it holds a list of its own, with a `local-exec`. */
export function nestedProvisioner(provisioner: NestedProvisioner, inherited: Body | undefined): object {
  const type = connectionType(provisioner.connection) ?? connectionType(inherited);
  const local = provisioner.type === "remote-exec" && type !== undefined && constantOf(type) === "local";
  const provisioners = local ? [stepJson({ type: "local-exec", body: provisioner.body })] : undefined;
  return { ...stepJson(provisioner), provisioners };
}

/** The block's own step, its uploads and its hooks. Commands that may run on this machine are also a `local-exec`. */
export function runProvisioners(block: ProvisionerConfig | VerifyConfig, module: Module): object[] {
  const own: Step[] =
    block.mode === "verify"
      ? commandSteps(block.body)
      : [{ type: block.provisionerType, body: block.body }, ...uploadSteps(block.body)];
  const steps = [...own, ...hooksOf(block).flatMap(({ body }) => commandSteps(body))];
  const local = mayConnectLocally(block, module) ? steps.filter(({ type }) => type === "remote-exec") : [];
  return [...steps, ...local.map(({ body }): Step => ({ type: "local-exec", body }))].map(stepJson);
}

/** In a check or a hook, `command` runs on this machine and the others on a host. */
function commandSteps(body: Body): Step[] {
  return body.attributes.flatMap(({ name }): Step[] => {
    if (!["command", "inline", "script"].includes(name)) return [];
    return [{ type: name === "command" ? "local-exec" : "remote-exec", body }];
  });
}

function uploadSteps({ blocks }: Body): Step[] {
  return blocks.flatMap(({ type, labels, body }): Step[] => {
    if (type === "file") return [{ type, body }];
    const content = type === "dynamic" && labels[0] === "file" && body.blocks.find((each) => each.type === "content");
    return content ? [{ type: "file", body: content.body }] : [];
  });
}

function connectionType(connection: Body | undefined): Expression | undefined {
  return connection?.attributes.find(({ name }) => name === "type")?.expression;
}

/** A connection's `type` that is not a constant may turn out to be "local". */
function mayConnectLocally({ connection, repetition }: ProvisionerConfig | VerifyConfig, module: Module): boolean {
  const own = connectionType(connection);
  const resources = repetition?.kind === "resource" ? pathsIn(repetition.expression) : [];
  const types = own
    ? [own]
    : resources.map(({ root, steps }) =>
        connectionType(module.blocks.get(root + formatPath(steps.slice(0, 1)))?.connection),
      );
  return types.some((type) => type !== undefined && constantOf(type) !== "ssh");
}
