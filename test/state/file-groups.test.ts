import fc from "fast-check";
import { expect, test } from "vitest";
import { type InstanceAddress, quote } from "../../src/addresses/address.ts";
import { decodeRun, encodeRun } from "../../src/state/run-codec.ts";
import type { Fingerprint, RecordedFile, RunRecord } from "../../src/state/run-record.ts";

const ADDRESS: InstanceAddress = { module: [], mode: "provisioner", type: "", name: "site", key: undefined };

const recordOf = (files: RecordedFile[], inputs: Map<string, Fingerprint>): RunRecord => ({
  id: "1",
  type: "file",
  status: "done",
  member: { name: "web", followsMachine: false },
  object: undefined,
  identity: undefined,
  host: undefined,
  sudo: false,
  salt: "salt",
  inputs,
  output: new Map(),
  sensitive: false,
  files,
  undo: undefined,
  afterInstances: [],
  afterBlocks: [],
});

const stored = (record: RunRecord) => encodeRun(record, { dependencies: [] });
/** The copy is a new object, so it is parsed. */
const reopened = (record: RunRecord) => decodeRun({ ...stored(record) }, ADDRESS);

const site = (count: number): RecordedFile[] =>
  Array.from({ length: count }, (_, n) => ({
    path: `site/${n}`,
    sha256: n.toString(16).padStart(64, "0"),
    mode: "0644",
    owner: "web:web",
    created: true,
    tracked: true,
  }));

test("the record of a large folder names each file and each hash once", () => {
  const files = site(1000);
  const inputs = new Map(
    files.flatMap(({ path, sha256 = "" }): [string, Fingerprint][] => [
      [`file "${path}"`, { hash: sha256 }],
      [`file "${path}" mode`, { text: "0644" }],
    ]),
  );
  const { attributes } = stored(recordOf(files, inputs));
  expect(attributes.split("site/999")).toHaveLength(2);
  expect(attributes.length).toBeLessThan(80_000);
  expect(() =>
    decodeRun({ ...stored(recordOf(files, inputs)), attributes: attributes.replace(" site/7", "") }, ADDRESS),
  ).toThrow(/Damaged run record/);
});

test("it comes back whole and in order, whatever its files are called and however they differ", () => {
  const fingerprint = fc.constantFrom<(Fingerprint | undefined)[]>(
    undefined,
    { hash: "aa" },
    { hash: "bb" },
    { text: "aa" },
  );
  const entry = fc.record({
    path: fc.string({ unit: fc.constantFrom("a", " ", '"', "\n", "é", "${", "\\", " mode"), maxLength: 3 }),
    sha256: fc.constantFrom(undefined, "aa", "aa", "bb"),
    mode: fc.constantFrom(undefined, "0644"),
    owner: fc.constantFrom("web:web", "web:domain users"),
    created: fc.boolean(),
    tracked: fc.boolean(),
    content: fingerprint,
    setting: fingerprint,
  });
  const property = fc.property(fc.array(entry, { size: "large" }), (entries) => {
    const inputs = new Map<string, Fingerprint>([["sudo", { text: "true" }]]);
    for (const { path, content, setting } of entries) {
      if (content) inputs.set(`file ${quote(path)}`, content);
      if (setting) inputs.set(`file ${quote(path)} mode`, setting);
    }
    const files = [...entries.map(({ content, setting, ...file }) => file), ...site(101)];
    const record = reopened(recordOf(files, inputs));
    expect(record.files).toEqual(files);
    expect(Object.fromEntries(record.inputs)).toEqual(Object.fromEntries(inputs));
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
