import { expect, test, vi } from "vitest";
import { textOf } from "../../src/diagnostics/range.ts";
import type { PlanRequest } from "../../src/engine/ports/provider.ts";
import { openEphemeral } from "../../src/engine/providers/ephemeral.ts";
import { readStored, storeObject } from "../../src/engine/providers/stored.ts";
import type { Subject } from "../../src/engine/providers/subject.ts";
import { applyObject, deleteObject, replanObject } from "../../src/engine/resources/calls/apply.ts";
import { type PlanInput, planDelete, planObject } from "../../src/engine/resources/calls/plan.ts";
import { refreshObject } from "../../src/engine/resources/calls/refresh.ts";
import { withAttributes } from "../../src/providers/builtin/attributes.ts";
import { NULL, stringValue, unknownValue } from "../../src/values/construct.ts";
import { unmarkDeep } from "../../src/values/marks.ts";
import { attributeStep, formatPath, valueAt } from "../../src/values/path.ts";
import { STRING } from "../../src/values/type.ts";
import { EPHEMERAL, SENSITIVE, type Value } from "../../src/values/value.ts";
import { decode, plain, subjectWith } from "./server.ts";

const object = (source: string) => decode(source).value;
const FACTS = { tainted: false, dependencies: [], createBeforeDestroy: false };
const OLD_PRIVATE = Uint8Array.of(1);
const BOOM = [{ severity: "error", summary: "Boom", detail: "" }] as const;
const reply = (value: Value, more = {}) => ({
  problems: [],
  value,
  private: undefined,
  identity: undefined,
  requiresReplace: [],
  legacy: false,
  ...more,
});
const summaries = (subject: Subject) => subject.diagnostics.map(({ summary }) => summary);

async function live(source: string) {
  const given = { value: object(source), private: OLD_PRIVATE, identity: undefined };
  return (await refreshObject(subjectWith(), given)) ?? given;
}

async function plan(subject: Subject, config: string, prior?: string, more: Partial<PlanInput> = {}) {
  return planObject(subject, {
    config: object(config),
    prior: prior === undefined ? undefined : await live(prior),
    tainted: false,
    forceReplace: undefined,
    ignoreChanges: [],
    createBeforeDestroy: false,
    ...more,
  });
}

async function planned(config: string, prior?: string) {
  const change = await plan(subjectWith(), config, prior);
  if (!change) throw new Error("no plan");
  return change;
}

test("computed values carry over, also within sets", async () => {
  const disks = 'disk {\n device = "a"\n volume = "v1"\n}\ndisk {\n device = "b"\n volume = "v2"\n}';
  const change = await planned(
    'disk { device = "b" }\ndisk { device = "c" }',
    `id = "i"\nzone = "z"\nname = "n"\n${disks}`,
  );
  expect(plain(change.after)).toMatchObject({
    id: "i",
    zone: "z",
    name: null,
    disk: [
      { device: "b", volume: "v2" },
      { device: "c", volume: null },
    ],
  });
});

test("a plan that contradicts the configuration is refused, except from the legacy SDK", async () => {
  const strict = subjectWith({ plan: async () => reply(object('name = "other"')) });
  expect(await plan(strict, "name = secret")).toBeUndefined();
  expect(summaries(strict)).toEqual(["Provider produced invalid plan"]);
  expect(strict.diagnostics[0]?.detail).not.toContain("hunter2");
  const legacy = subjectWith({ plan: async () => reply(object('name = "other"'), { legacy: true }) });
  expect((await plan(legacy, 'name = "mine"'))?.action).toBe("create");
});

test("what the legacy SDK changes in an ignored attribute is ignored too", async () => {
  const subject = subjectWith({ plan: async () => reply(object('name = "default"'), { legacy: true }) });
  const change = await plan(subject, "", 'name = "old"', { ignoreChanges: [[attributeStep("name")]] });
  expect(change?.action).toBe("no-op");
});

test("null collections of blocks are read as empty", async () => {
  const subject = subjectWith({ read: async () => reply(withAttributes(object(""), { rule: NULL, disk: NULL })) });
  expect(plain((await refreshObject(subject, await live("")))?.value)).toMatchObject({ rule: [], disk: [] });
});

test("only paths that change force a replacement, which is planned afresh", async () => {
  const requests: PlanRequest[] = [];
  const requiresReplace = [[attributeStep("name")], [attributeStep("zone")]];
  const subject = subjectWith({
    async plan(request) {
      requests.push(request);
      return reply(request.proposed, { requiresReplace, private: Uint8Array.of(2) });
    },
  });
  expect((await plan(subject, 'groups = ["g"]', 'zone = "z"'))?.action).toBe("update");
  const change = await plan(subject, 'name = "new"', 'zone = "z"');
  expect(change?.replacePaths.map(formatPath)).toEqual([".name"]);
  expect(plain(change?.after).zone).toBeNull();
  expect(requests.at(-1)?.prior).toMatchObject({ value: { kind: "null" }, private: Uint8Array.of(2) });
});

test("a write-only value reaches the provider, and neither plan nor state even if echoed", async () => {
  const seen: Value[] = [];
  const subject = subjectWith({
    async apply({ config }) {
      seen.push(config);
      return reply(config);
    },
  });
  const change = await planned("password = token");
  const { object: result, failed } = await applyObject(subject, change, object("password = token"));
  expect([failed, plain(seen[0]).password, plain(change.after).password]).toEqual([false, "t0ken", null]);
  expect(change.after.deepMarks & EPHEMERAL).toBe(0);
  expect(result && storeObject(result, subject.schema, undefined, FACTS).attributes).toContain('"password":null');
});

test("an ephemeral value elsewhere, and a provider's complaint, point at the argument", async () => {
  const source = 'name = token\nzone = "nowhere"';
  const leaking = subjectWith({}, source);
  await plan(leaking, source);
  const problems = [{ ...BOOM[0], path: [attributeStep("zone")] }];
  const complaining = subjectWith({ validate: async () => ({ problems }) }, source);
  await plan(complaining, "");
  expect([...leaking.diagnostics, ...complaining.diagnostics].map(({ range }) => range && textOf(range))).toEqual([
    "token",
    '"nowhere"',
  ]);
});

test("a change of marks alone is applied without the provider", async () => {
  const change = await planned("name = secret", 'name = "hunter2"');
  const subject = subjectWith({ apply: async () => reply(NULL, { problems: BOOM }) });
  const { object: result, failed } = await applyObject(subject, change, object("name = secret"));
  expect([change.action, failed, result?.private]).toEqual(["update", false, OLD_PRIVATE]);
  const stored = result && storeObject(result, subject.schema, undefined, FACTS);
  expect(stored?.sensitivePaths.map(formatPath)).toEqual([".key", ".name"]);
  for (const schema of [subject.schema, undefined]) {
    expect(stored && valueAt(readStored(stored, schema), [attributeStep("name")])?.marks).toBe(SENSITIVE);
  }
});

test("the final plan must keep to the approved one", async () => {
  const prior = await live('name = "old"');
  const replan = async (subject: Subject, first: string, second: string) =>
    replanObject(subject, {
      config: object(second),
      planned: await planned(first, 'name = "old"'),
      prior,
      ignoreChanges: [],
    });
  expect((await replan(subjectWith(), "name = unknown", 'name = "old"'))?.change.action).toBe("no-op");
  const changed = subjectWith();
  await replan(changed, 'name = "a"', 'name = "b"');
  const replacing = subjectWith({
    plan: async ({ proposed }) => reply(proposed, { requiresReplace: [[attributeStep("name")]] }),
  });
  await replan(replacing, "name = unknown", 'name = "b"');
  for (const subject of [changed, replacing])
    expect(summaries(subject)).toEqual(["Provider produced inconsistent final plan"]);
});

test.each([
  ["an error and no object", reply(NULL, { problems: BOOM }), "old", ["Boom"]],
  ["an error and part of an object", reply(object('name = "half"'), { problems: BOOM }), "half", ["Boom"]],
  ["another value", reply(object('name = "odd"')), "odd", ["Provider produced inconsistent result after apply"]],
  ["another value from the legacy SDK", reply(object('name = "odd"'), { legacy: true }), "odd", []],
  [
    "an unknown",
    reply(withAttributes(object(""), { name: unknownValue(STRING) })),
    null,
    ["Provider returned invalid result object after apply"],
  ],
])("an update that gives %s loses nothing", async (_, answer, name, expected) => {
  const subject = subjectWith({ apply: async () => answer });
  const applied = await applyObject(subject, await planned('name = "new"', 'name = "old"'), object('name = "new"'));
  expect([plain(applied.object?.value).name, summaries(subject), applied.failed]).toEqual([
    name,
    expected,
    expected.length > 0,
  ]);
});

test("a delete that fails keeps the object, and is planned only by a provider that asks to", async () => {
  const failing = async () => reply(NULL, { problems: BOOM });
  const subject = subjectWith({ plan: failing, apply: failing });
  const prior = await live('name = "old"');
  const change = await planDelete(subject, prior);
  expect(change && (await deleteObject(subject, change))).toEqual({ object: prior, failed: true });
  const asking = subjectWith({ plan: failing, schema: { ...subject.provider.schema, plansDestroy: true } });
  expect(await planDelete(asking, prior)).toBeUndefined();
});

test("an ephemeral resource is renewed until it is closed, with its latest lease", async () => {
  vi.useFakeTimers();
  const closedWith: unknown[] = [];
  let renewals = 0;
  const lease = () => ({ problems: [], private: Uint8Array.of(renewals), renewAt: new Date(Date.now() + 1000) });
  const subject = subjectWith({
    openEphemeral: async (_, config) => ({ ...lease(), value: withAttributes(config, { id: stringValue("i") }) }),
    async renewEphemeral() {
      renewals++;
      return lease();
    },
    async closeEphemeral(_, last) {
      closedWith.push(last.private);
      return { problems: [] };
    },
  });
  const opened = await openEphemeral(subject, unmarkDeep(object("")));
  await vi.advanceTimersByTimeAsync(2500);
  await Promise.all([opened?.close(), opened?.close()]);
  await vi.advanceTimersByTimeAsync(5000);
  vi.useRealTimers();
  expect([opened?.value.marks, renewals, closedWith]).toEqual([EPHEMERAL, 2, [Uint8Array.of(2)]]);
});
