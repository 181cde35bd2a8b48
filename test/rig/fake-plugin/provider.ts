// What the fake provider does with each call. Its files are in the folder that it is run in.
import { randomUUID } from "node:crypto";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { decode, ExtData, encode } from "@msgpack/msgpack";
import type { Settings } from "../fake-provider.ts";
import { schemaResponse } from "./schema.ts";

const FOLDER = ".fake";
const UNKNOWN = new ExtData(0, new Uint8Array(1));
mkdirSync(`${FOLDER}/objects`, { recursive: true });

export function settings(): Settings {
  return existsSync(`${FOLDER}/settings.json`) ? JSON.parse(readFileSync(`${FOLDER}/settings.json`, "utf8")) : {};
}

export function record(call: string, name?: string) {
  appendFileSync(`${FOLDER}/calls`, `${JSON.stringify({ pid: process.pid, call, name })}\n`);
}

const unpack = (wire) => (wire?.msgpack.length ? decode(wire.msgpack) : null);
const pack = (value) => ({ msgpack: encode(value) });
const objectPath = (id: string) => `${FOLDER}/objects/${encodeURIComponent(id)}`;
const load = (id: string) => (existsSync(objectPath(id)) ? JSON.parse(readFileSync(objectPath(id), "utf8")) : null);

let stopped = false;
let label = null;

/** Acts out the fault that is set for this step. Gives the problems to answer with. */
async function inject(step: string, name = "") {
  const current = () => settings().faults?.[`${step} ${name}`] ?? settings().faults?.[step];
  if (current() === "crash") {
    writeSync(
      2,
      `{"@level":"debug","@message":"routine logging"}\npanic: injected crash in ${step}\n\ngoroutine 1 [running]:\n`,
    );
    process.exit(2);
  }
  const delayMs = settings().delayMs?.[step];
  if (delayMs) await sleep(delayMs);
  while (current() === "hang" || (current() === "wait" && !stopped)) await sleep(20);
  if (current() === undefined) return [];
  const summary = `Injected ${step} ${current() === "warn" ? "warning" : "failure"}`;
  return [{ severity: current() === "warn" ? 2 : 1, summary, detail: name }];
}

const failed = (problems) => problems.some(({ severity }) => severity === 1);

async function apply(request) {
  const prior = unpack(request.prior);
  const planned = unpack(request.planned);
  const step = planned === null ? "delete" : prior === null ? "create" : "update";
  const { name } = planned ?? prior;
  record(step, name);
  const problems = await inject(step, name);
  const partial = (settings().faults?.[`${step} ${name}`] ?? settings().faults?.[step]) === "partial";
  if (failed(problems) && !partial) return { state: pack(prior), problems };
  const object = planned && { ...planned, id: prior?.id ?? `${name}-${randomUUID().slice(0, 8)}` };
  if (object && request.type === "fake_machine")
    Object.assign(object, { id: planned.id, disk: Array.isArray(planned.disk) ? planned.disk : [{ size: "default" }] });
  if (object) {
    // In one step, since the process may be killed at any moment.
    writeFileSync(`${FOLDER}/staged-${process.pid}`, JSON.stringify(object));
    renameSync(`${FOLDER}/staged-${process.pid}`, objectPath(object.id));
  } else rmSync(objectPath(prior.id), { force: true });
  await inject("answer", name);
  return { state: pack(object), private: request.private, problems };
}

/** For `FAKE_EXTRA_TYPE=fake_machine`. It picks its id while planning, and has a disk unless one is written. */
function planMachine({ capabilities, plannedPrivate, ...request }) {
  const [prior, config] = [unpack(request.prior), unpack(request.config)];
  const remembered = capabilities.plannedPrivate && Buffer.from(plannedPrivate).toString();
  const id = prior?.id ?? (remembered || randomUUID());
  const supplied = capabilities.computedBlocks && (prior?.disk ?? UNKNOWN);
  return { state: pack({ id, name: config.name, disk: config.disk ?? supplied }), private: Buffer.from(id) };
}

async function plan(request) {
  const prior = unpack(request.prior);
  const proposed = unpack(request.proposed);
  if (proposed === null) return { state: pack(null) };
  if (request.type === "fake_machine") return planMachine(request);
  const replaced = prior ? ["name", "trigger"].filter((name) => prior[name] !== proposed[name]) : [];
  return {
    state: pack({ ...proposed, id: prior?.id ?? UNKNOWN, password: null }),
    requiresReplace: replaced.map((attribute) => ({ steps: [{ attribute }] })),
    private: Buffer.from('{"fake":true}'),
    problems: await inject("plan", proposed.name),
  };
}

async function echo(step: string, request) {
  const { name } = unpack(request.config);
  return { state: pack({ name, value: [label, name].filter(Boolean).join("/") }), problems: await inject(step, name) };
}

export const handlers = {
  schema: async () => ({
    ...schemaResponse(settings().protocol ?? 6, process.env.FAKE_EXTRA_TYPE),
    capabilities: { schemaOptional: settings().schemaOptional ?? true },
    problems: await inject("schema"),
  }),
  validateProvider: async () => ({ problems: await inject("validateProvider") }),
  async configure(request) {
    label = unpack(request.config).label;
    return { problems: await inject("configure") };
  },
  validateManaged: async (request) => ({ problems: await inject("validate", unpack(request.config).name) }),
  validateData: () => ({}),
  validateEphemeral: () => ({}),
  upgrade: (request) => ({ state: pack(JSON.parse(Buffer.from(request.raw.json).toString())) }),
  async read(request) {
    const { id, name } = unpack(request.state);
    return { state: pack(load(id)), private: request.private, problems: await inject("read", name) };
  },
  plan,
  apply,
  import: ({ type, id }) => ({ objects: load(id) ? [{ type, state: pack(load(id)) }] : [] }),
  readData: (request) => echo("readData", request),
  openEphemeral: (request) => echo("openEphemeral", request),
  closeEphemeral: () => ({}),
  callFunction({ args }) {
    const text = unpack(args[0]);
    return text === "" ? { error: { text: "nothing to shout", argument: 0 } } : { result: pack(text.toUpperCase()) };
  },
  stop() {
    stopped = true;
    return {};
  },
};
