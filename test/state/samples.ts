import { formatInstance } from "../../src/addresses/address.ts";
import type { StateEdit } from "../../src/engine/ports/state-store.ts";
import { EMPTY_STATE, NO_DEPOSED, type State, type StoredInstance, type StoredObject } from "../../src/state/model.ts";
import { encodeRun, RUN_PROVIDER } from "../../src/state/run-codec.ts";
import type { RunRecord } from "../../src/state/run-record.ts";
import { parseInstanceAddress } from "../../src/syntax/addresses.ts";

export function addressOf(text: string) {
  const address = parseInstanceAddress(text);
  if (!address) throw new Error(`${text} is not an address`);
  return address;
}

export function object(id: string, more: Partial<StoredObject> = {}): StoredObject {
  return {
    tainted: false,
    schemaVersion: 0,
    attributes: JSON.stringify({ id, input: null, output: null, triggers_replace: null }),
    sensitivePaths: [],
    private: undefined,
    dependencies: [],
    createBeforeDestroy: false,
    ...more,
  };
}

export function instance(address: string, current = object(address)): StoredInstance {
  return { address: addressOf(address), provider: RUN_PROVIDER, current, deposed: NO_DEPOSED };
}

export function put(address: string, id = address): StateEdit {
  return { kind: "put", instance: instance(address, object(id)) };
}

/** Every field is set, and each to something else. */
export const FULL_RECORD: RunRecord = {
  id: "run-1",
  type: "remote-exec",
  status: "done",
  object: "terraform_data.node[0]",
  identity: "node-0",
  host: {
    type: "ssh",
    host: "127.0.0.2",
    port: 2222,
    user: "admin",
    bastionHost: "127.0.0.3",
    bastionPort: 2200,
    bastionUser: "jump",
    key: "ssh-ed25519 AAAA",
  },
  sudo: true,
  salt: "c2FsdA",
  inputs: new Map([
    ["environment", { hash: "9f2c" }],
    ["inline", { text: "join <cluster> && echo é" }],
  ]),
  output: new Map([
    ["__proto__", "x"],
    ["token", "s3cret"],
  ]),
  sensitive: true,
  files: [{ path: "/etc/a.conf", sha256: "ab12", mode: "0640", owner: "root:adm", created: true, tracked: false }],
  undo: {
    kind: "inline",
    commands: ["leave", "wipe s3cret"],
    interpreter: ["/bin/bash", "-c"],
    environment: new Map([["TOKEN", "s3cret"]]),
    workingDirectory: "/srv",
    timeoutMs: 1500,
    continueOnFailure: true,
    secrets: ["s3cret"],
  },
  afterInstances: ["provisioner.install[0]"],
  afterBlocks: ["provisioner.init"],
};

export function run(address: string, record: Partial<RunRecord> = {}, dependencies: string[] = []) {
  return instance(address, encodeRun({ ...FULL_RECORD, ...record }, { dependencies }));
}

export function stateOf(...instances: StoredInstance[]): State {
  const entries = instances.map((stored) => [formatInstance(stored.address), stored] as const);
  return { ...EMPTY_STATE, lineage: "sample", serial: 1, instances: new Map(entries) };
}
