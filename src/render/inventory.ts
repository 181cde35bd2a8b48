import type { InventoryHost } from "../engine/model/context.ts";
import { groupBy } from "./group-by.ts";
import { shellWord } from "./text.ts";

/** Ansible's dynamic inventory: a group for each resource, and every host's variables under `_meta`. */
export function inventoryJson(hosts: readonly InventoryHost[]): Map<string, unknown> {
  const byBlock = groupBy(hosts, ({ block }) => block.replace(/[^\p{L}\p{N}_]/gu, "_"));
  const groups = new Map(
    [...byBlock].map(([name, members]) => [name, { hosts: members.map(({ address }) => address) }]),
  );
  const hostvars = new Map(hosts.map((host) => [host.address, hostVariables(host)]));
  return new Map<string, unknown>([["_meta", { hostvars }], ["all", { children: [...groups.keys()] }], ...groups]);
}

export function hostVariables({ type, host, port, user, bastion, proxyCommand }: InventoryHost): object {
  const route = bastion ? `ProxyJump=${jumpHost(bastion)}` : proxyCommand && `ProxyCommand=${proxyCommand}`;
  if (type === "local") return { ansible_host: "localhost", ansible_connection: "local" };
  return {
    ansible_host: literal(host),
    ansible_port: port,
    ansible_user: user && literal(user),
    ansible_ssh_common_args: route && literal(`-o ${shellWord(route)}`),
  };
}

/** Ansible evaluates templates in inventory values, unless they are wrapped like this. */
function literal(text: string): string | object {
  return /\{[{%#]/.test(text) ? { __ansible_unsafe: text } : text;
}

function jumpHost({ host, port, user }: NonNullable<InventoryHost["bastion"]>): string {
  const name = host.includes(":") && !host.startsWith("[") ? `[${host}]` : host;
  return `${user ? `${user}@` : ""}${name}${port ? `:${port}` : ""}`;
}
