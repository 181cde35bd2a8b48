// The promises of docs/recovery.md, checked against the world after every apply of one project.
import { expect } from "vitest";
import type { Project, Result } from "../rig/project.ts";
import type { Stage } from "./cluster.ts";
import {
  addressOf,
  commandLog,
  doubtsIn,
  messagesIn,
  nestedSteps,
  type OnRecord,
  onRecord,
  realObjects,
} from "./observation.ts";

type Line = ReturnType<typeof commandLog>[number];

/** In the words of the warning. */
function doubtAbout({ step, address }: Line) {
  if (step.startsWith("nested")) return `${address} provisioned`;
  if (step === "farewell") return `${address} destroyed`;
  return `${address} ${step.startsWith("undo-") ? "undone" : "running"}`;
}

export class Audit {
  /** What the next command has to name. */
  inFlight: string[] = [];
  /** What it must not name, having called it complete. */
  private certain: string[] = [];
  private readonly finished = new Set<string>();
  private readonly ended = new Set<string>();
  private readonly down = new Set<string>();
  private halfProvisioned: string[] = [];
  private linesSeen = 0;
  private hadState = false;

  constructor(private readonly here: Project) {}

  /** After an apply, killed or not. */
  async afterApply({ stdout }: Result, stage: Stage, resumed: boolean) {
    const named = doubtsIn(stdout);
    expect(named, "what was in flight is named").toEqual(expect.arrayContaining(this.inFlight));
    expect(
      named.filter((doubt) => this.certain.includes(doubt)),
      "what was complete is not in doubt",
    ).toEqual([]);

    this.hadState ||= this.here.exists("terraform.tfstate");
    if (this.hadState) expect(this.here.state().version, "the state file parses").toBe(4);
    const record = await onRecord(this.here);
    const lines = commandLog(this.here).slice(this.linesSeen);
    this.linesSeen += lines.length;
    for (const line of lines) this.follow(line, stage);
    const begun = lines.filter(({ edge }) => edge === "begin");
    expect(new Set(begun.map(({ key }) => key)).size, "nothing runs twice in one apply").toBe(begun.length);

    expect(
      [...record.finished].filter((key) => !this.ended.has(key)),
      "all on record really ended",
    ).toEqual([]);
    this.certain = this.checkReported(stdout, begun, record).filter((doubt) => !named.includes(doubt));
    const real = realObjects(this.here);
    if (resumed && stage.name === "create") expect(real).toEqual(expect.arrayContaining(this.halfProvisioned));
    // An apply without -resume may have been killed just after it deleted one.
    this.halfProvisioned = real.filter((id) => record.objects.get(id)?.current && !record.objects.get(id)?.ready);

    const open = begun.filter((line) => !isOnRecord(line, record));
    for (const { key } of begun) if (!open.some((line) => line.key === key)) this.finished.add(key);
    const unrecorded = real.filter((id) => !record.objects.has(id));
    this.inFlight = [
      ...open.map(doubtAbout),
      ...unrecorded.map((id) => `${addressOf(id)} created`),
      ...[...record.objects.keys()].filter((id) => !real.includes(id)).map((id) => `${addressOf(id)} destroyed`),
    ];
    // As the warning advises. That it names them is checked after the next apply.
    for (const id of unrecorded) this.here.write({ [`.fake/objects/${id}`]: null });
    return record;
  }

  /** After an apply that ran to its end. */
  expectConverged(record: OnRecord, stage: Stage) {
    expect(this.inFlight).toEqual([]);
    const real = realObjects(this.here);
    const found = real.map((id) => JSON.parse(this.here.read(`.fake/objects/${id}`)));
    const nodes = Array.from({ length: stage.nodes }, (_, index) => `node${index} ${stage.image}`);
    const wanted = stage.name === "destroy" ? [] : [`front ${stage.front}`, ...nodes];
    expect(found.map(({ name, trigger }) => `${name} ${trigger}`)).toEqual(wanted);
    expect([...record.objects.keys()].sort()).toEqual(real);

    const runsOn = (id: string) =>
      (id.startsWith("front") ? ["announce"] : ["install", `restart${stage.release}`]).map((step) => `${step} ${id}`);
    expect([...record.finished].sort()).toEqual(real.flatMap((id) => [...nestedSteps(id), ...runsOn(id)]).sort());
    const owed = [...this.finished].filter((key) => /^(install|announce) /.test(key));
    for (const key of owed) expect(this.ended.has(`undo-${key}`), `${key} is undone`).toBe(!record.finished.has(key));
  }

  private follow({ edge, step, object, key, status }: Line, stage: Stage) {
    if (edge === "end") {
      this.ended.add(key);
      if (step.startsWith("restart")) this.down.delete(object);
      return;
    }
    expect(this.finished.has(key), `${key} had finished, and runs again`).toBe(false);
    expect(status, `the object of ${key}`).toBe("there");
    const position = /^nested(\d)/.exec(step)?.[1];
    // A step that follows another shows that one to be finished, whatever the record says.
    for (const before of nestedSteps(object, position === undefined ? undefined : Number(position))) {
      expect(this.ended.has(before), `${key} began before ${before} had ended`).toBe(true);
      this.finished.add(before);
    }
    if (stage.name !== "rollout") return;
    this.down.add(object);
    expect([...this.down], "a rollout takes down one node at a time, across crashes too").toHaveLength(1);
  }

  /** All that was reported complete is on record. Gives the doubts that would contradict the reports. */
  private checkReported(stdout: string, begun: Line[], record: OnRecord) {
    const passed = new Map<string, number>();
    const deleting = new Map<string, string>();
    return messagesIn(stdout).flatMap(({ type, hook, "@message": message }) => {
      // Only this tells a deposed object from the current one.
      const [label] = message.split(": ");
      if (type === "apply_start" && hook.action === "delete") deleting.set(label, hook.id_value);
      if (!type.endsWith("_complete") || hook.unchanged) return [];
      const { addr: address } = hook.resource;
      const what = `${type} ${hook.action ?? ""}`.trim();
      const own = (pattern: RegExp) => begun.filter((line) => line.address === address && pattern.test(line.step));
      const expectOnRecord = (line: Line) => expect(isOnRecord(line, record), `${line.key} was reported`).toBe(true);
      switch (what) {
        case "apply_complete create":
          expect(record.objects.get(hook.id_value)?.address, `${hook.id_value} was reported created`).toBe(address);
          return `${address} created`;
        case "apply_complete delete":
          expect(deleting.get(label)).toBeDefined();
          expect([...record.objects.keys(), ...realObjects(this.here)]).not.toContain(deleting.get(label));
          return [];
        case "provision_complete":
          passed.set(address, (passed.get(address) ?? 0) + 1);
          own(/^nested/)
            .slice(0, passed.get(address))
            .forEach(expectOnRecord);
          return [];
        case "run_complete run":
          expect(own(/^(?!undo-)/)).toHaveLength(1);
          own(/^(?!undo-)/).forEach(expectOnRecord);
          return `${address} running`;
        case "run_complete undo":
          own(/^undo-/)
            .slice(0, 1)
            .forEach(expectOnRecord);
          return [];
        default:
          return [];
      }
    });
  }
}

function isOnRecord({ step, object, key }: Line, record: OnRecord) {
  if (step === "farewell") return !record.objects.has(object);
  if (step.startsWith("undo-")) return !record.runs.some((run) => `undo-${run.name}` === step && run.object === object);
  return record.finished.has(key);
}
