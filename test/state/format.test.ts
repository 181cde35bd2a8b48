import fc from "fast-check";
import { expect, test } from "vitest";
import { parseState, serialiseState } from "../../src/state/format.ts";
import { indentJson } from "../../src/state/json-layout.ts";
import { decodeRun } from "../../src/state/run-codec.ts";
import { decodeText } from "../../src/syntax/encoding.ts";
import { project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { addressOf, FULL_RECORD, instance, object, run, stateOf } from "./samples.ts";

const CONFIGURATION = {
  "main.tf": `
    variable "name" {
      default = "a<b"
      validation {
        condition     = var.name != ""
        error_message = "empty"
      }
    }
    resource "terraform_data" "each" {
      for_each = toset(["é", "Z", "10", "9", "a\\"b"])
      input    = { big = 9223372036854775809, list = [1, sensitive(0.1)], none = {}, map = tomap({ k = sensitive("&") }) }
      lifecycle { create_before_destroy = true }
    }
    resource "terraform_data" "counted" {
      count      = 11
      depends_on = [module.child, terraform_data.each]
    }
    module "child" {
      source = "./child"
      count  = 11
    }
    output "plain" { value = { a = [9007199254740993], b = var.name, c = toset([true]) } }
    output "secret" {
      value     = "x"
      sensitive = true
    }`,
  "child/main.tf": `resource "terraform_data" "inner" {}`,
};

const withoutVersion = (text: string) => text.replace(/"terraform_version": ?"[^"]*"/, "");

needs("terraform", "tofu")("beside the stock tools", () => {
  test("a state from Terraform is written back byte for byte", async () => {
    const folder = await project(CONFIGURATION);
    await folder.stock("terraform", "init");
    expect((await folder.stock("terraform", "apply -auto-approve")).code).toBe(0);
    const text = folder.read("terraform.tfstate");
    expect(withoutVersion(serialiseState(parseState(text, "state")))).toBe(withoutVersion(text));
  });

  test.each(["terraform", "tofu"] as const)(
    "%s opens run records, hides their secrets and keeps them",
    async (tool) => {
      const joined = run("provisioner.join[0]", {}, ["provisioner.init"]);
      const deposed = new Map([["00000001", run("provisioner.join[0]", { id: "old" }).current ?? object("")]]);
      const machine = instance("terraform_data.a", object("a", { notes: { progress: { done: 1, started: true } } }));
      const folder = await project({
        "main.tf": `resource "terraform_data" "a" {}`,
        "terraform.tfstate": serialiseState(stateOf(machine, { ...joined, deposed })),
      });
      const plan = await folder.stock(tool, "plan -no-color");
      expect(plan.stdout).toContain("0 to add, 0 to change, 2 to destroy");
      expect(plan.stdout).not.toContain("s3cret");

      expect((await folder.stock(tool, "apply -refresh-only -auto-approve")).code).toBe(0);
      const kept = parseState(folder.read("terraform.tfstate"), "state").instances.get("provisioner.join[0]");
      expect(kept?.current && decodeRun(kept.current, kept.address)).toEqual(FULL_RECORD);
      expect(kept?.current?.dependencies).toEqual(["provisioner.init"]);
      expect([...(kept?.deposed.keys() ?? [])]).toEqual(["00000001"]);
    },
  );
});

const UNUSUAL = `{"version":4,"serial":7,"lineage":"l","later":{"n":18446744073709551617},
  "outputs":{"__proto__":{"value":1,"type":"number","deprecated":"soon"}},
  "resources":[{"mode":"managed","type":"t","name":"n","extra":[1.10],"instances":[
    {"index_key":0,"status":"tainted","provider":"provider[\\"example.com/a/t\\"].by[\\"eu\\"]","schema_version":2,
     "attributes":{"n":1e400},"private":"AAE=","identity_schema_version":3,"identity":{"id":"i"},"skip_destroy":true},
    {"index_key":0,"deposed":"0a","provider":"provider[\\"example.com/a/t\\"].by[\\"eu\\"]","schema_version":0,
     "attributes_flat":{"id":"x"}}]}]}`;

test("unknown keys, rare fields and every digit survive", () => {
  const text = serialiseState(parseState(UNUSUAL, "state"));
  const original = JSON.parse(UNUSUAL);
  expect(JSON.parse(text)).toMatchObject(original);
  for (const number of ["18446744073709551617", "1.10", "1e400"]) expect(text).toContain(number);
});

test("a byte order mark and CRLF line ends change nothing", () => {
  const windows = decodeText(Buffer.from(`\uFEFF${UNUSUAL.replaceAll("\n", "\r\n")}`));
  expect(serialiseState(parseState(windows, "state"))).toBe(serialiseState(parseState(UNUSUAL, "state")));
});

test("providers as Terraform 0.12 named them are read", () => {
  const resource = { mode: "managed", type: "aws_vpc", name: "a", provider: "provider.aws.west", instances: [{}] };
  const state = parseState(JSON.stringify({ version: 4, resources: [resource] }), "state");
  expect(state.instances.get("aws_vpc.a")?.provider).toMatchObject({ source: { namespace: "-" }, alias: "west" });
});

const resources = (...instances: object[]) =>
  JSON.stringify({
    version: 4,
    resources: [{ mode: "managed", type: "t", name: "n", provider: 'provider["a.b/c/t"]', instances }],
  });

test.each([
  ['{"version":2,"modules":[]}', /format version 2.*Terraform 0\.6/],
  ['{"version":5}', /format version 5.*newer/],
  ['{"serial":1,"encrypted_data":"AA==","encryption_version":"v0"}', /Encrypted state/],
  ['{\n "version": 4,\n "serial": s3cret', /old\.tfstate stops being valid JSON at line 3, column 12\.$/],
  ["{}", /no "version"/],
  ['{"version":4,"resources":{}}', /"resources" of the top level is not a list/],
  [resources({}, {}), /t\.n is listed twice/],
  [resources({ stemform: { format: 2 } }), /newer Stemform.*t\.n has format 2/],
])("refuses %s", (text, message) => {
  expect(() => parseState(text, "old.tfstate")).toThrow(message);
});

test("a run record from a newer version is refused by name", () => {
  const stored = run("provisioner.a").current ?? object("");
  const newer = { ...stored, attributes: stored.attributes.replace('"format":1', '"format":3') };
  expect(() => decodeRun(newer, addressOf("provisioner.a"))).toThrow(/provisioner\.a has format 3/);
});

test("indenting agrees with JSON.stringify", () => {
  const agrees = (value: unknown) => indentJson(JSON.stringify(value), 0) === JSON.stringify(value, null, 2);
  fc.assert(fc.property(fc.jsonValue(), agrees), { seed: 1, numRuns: 300 });
});

test("a later snapshot does not serialise unchanged objects again", () => {
  let reads = 0;
  const counted = (name: string) =>
    instance(name, Object.defineProperty(object(name), "attributes", { get: () => `{"read":${++reads}}` }));
  const first = Array.from({ length: 100 }, (_, index) => counted(`terraform_data.a[${index}]`));
  serialiseState(stateOf(...first));
  serialiseState(stateOf(...first, counted("terraform_data.b")));
  expect(reads).toBe(101);
});
