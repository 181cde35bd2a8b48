import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, copyFileSync, cpSync, mkdtempSync, rmSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { SeparateHost, type SeparateHostOptions, startSeparateHost } from "./separate-host.ts";
import { tool } from "./tools.ts";

/** What every machine has. `files` may be anywhere on this machine. */
export type Image = Pick<SeparateHostOptions, "files" | "setUp" | "users">;

export interface Machine {
  /** What the API says of it: what it was made or last updated with, its `id` and its `address`. */
  readonly record: { id: string; address: string; name: string } & Record<string, unknown>;
  readonly host: SeparateHost;
}

/** The flags with which `init` finds the restapi plugin beside the usual ones. conda-forge files it under hashicorp. */
export function pluginFlags(mirror: string) {
  const installed = join(tool("restapi-plugin") ?? "", "registry.terraform.io/hashicorp/restapi");
  cpSync(installed, join(mirror, "registry.terraform.io/mastercard/restapi"), { recursive: true });
  return [tool("plugins"), mirror].map((folder) => `-plugin-dir=${folder}`);
}

export async function startFleet(image: Image = {}) {
  const fleet = new Fleet(await startSeparateHost({ bastion: true }), image);
  await fleet.listen();
  return fleet;
}

/**
 * A small cloud for the restapi provider. `POST /machines` boots a separate host behind the bastion, at an address that
 * no machine has had before, and `DELETE /machines/ID` cuts its power. Every machine takes the bastion's key, on port 22.
 */
export class Fleet {
  /** By `id`. */
  readonly machines = new Map<string, Machine>();
  /** Such as "create a", "update a" and "delete a", in order. */
  readonly calls: string[] = [];
  readonly #store = mkdtempSync(join(tmpdir(), "fleet-"));
  readonly #image: Image;
  readonly #server = createServer((request, response) => {
    this.#answer(request).then(
      (body) => response.writeHead(body ? 200 : 404).end(JSON.stringify(body ?? {})),
      (error) => response.writeHead(500).end(String(error)),
    );
  });
  #made = 0;

  constructor(
    readonly bastion: SeparateHost,
    image: Image,
  ) {
    const stored = Object.entries(image.files ?? {}).map(([path, source], index) => {
      const copy = join(this.#store, String(index));
      copyFileSync(source, copy);
      chmodSync(copy, 0o755);
      return [path, copy];
    });
    this.#image = { ...image, files: Object.fromEntries(stored) };
  }

  /** The values of the examples' `cloud` and `ssh` variables. */
  get variables() {
    const { user, privateKeyPath, address, port } = this.bastion;
    return {
      cloud: `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`,
      ssh: { user, key_file: privateKeyPath, bastion_host: address, bastion_port: port },
    };
  }

  /** The newest machine of this name. */
  named(name: string) {
    const machine = [...this.machines.values()].findLast(({ record }) => record.name === name);
    if (!machine) throw new Error(`The fleet has no machine named ${name}.`);
    return machine;
  }

  /** Starts a program of this machine's in the fleet's network, as a client of what runs there. */
  spawnInside(argv: string[], options: SpawnOptions = {}) {
    return spawn("nsenter", ["--net", `--target=${this.bastion.pid}`, ...argv], options);
  }

  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
  }

  async stop() {
    this.#server.closeAllConnections();
    this.#server.close();
    await Promise.all([...this.machines.values()].map(({ host }) => host.stop()));
    await this.bastion.stop();
    rmSync(this.#store, { recursive: true, force: true });
  }

  async #answer(request: IncomingMessage) {
    const body = ["POST", "PUT"].includes(request.method ?? "")
      ? ((await json(request)) as { name: string })
      : undefined;
    if (request.method === "POST" && body) return this.#create(body);
    const machine = this.machines.get(request.url?.split("/")[2] ?? "");
    if (!machine || request.method === "GET") return machine?.record;
    this.calls.push(`${body ? "update" : "delete"} ${machine.record.name}`);
    if (body) return Object.assign(machine.record, body);
    this.machines.delete(machine.record.id);
    await machine.host.stop();
    return machine.record;
  }

  async #create(wanted: { name: string }) {
    const number = ++this.#made;
    const record = { ...wanted, id: `m-${number}`, address: `127.20.${number >> 8}.${number & 255}` };
    const { bastion } = this;
    const users = { [bastion.user]: { sudo: true }, ...this.#image.users };
    const authorize = `echo '${bastion.publicKey.trim()}' > ${bastion.home}/.ssh/authorized_keys`;
    const setUp = `${authorize}\n${this.#image.setUp ?? ""}`;
    const host = new SeparateHost(record.address, 22, { ...this.#image, users, setUp, behind: bastion });
    this.calls.push(`create ${record.name}`);
    this.machines.set(record.id, { record, host });
    await host.start();
    return record;
  }
}
