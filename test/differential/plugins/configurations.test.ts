import { fakePlugin } from "../../rig/fake-provider.ts";
import { differential, main, refused, type Step } from "../harness.ts";
import type { Observed } from "../harness-side.ts";
import { madeUp } from "./made-up.ts";

// No real plugin that works offline shows how it was configured, or fails on request. `fake_echo` gives back its
// provider's label.

const requirement = (aliases = "") => `
  terraform {
    required_providers {
      fake = {
        source = "example.com/test/fake"
        ${aliases && `configuration_aliases = [${aliases}]`}
      }
    }
  }`;

const ECHO = `
  data "fake_echo" "it" { name = "x" }
  resource "fake_thing" "it" { name = data.fake_echo.it.value }
  output "seen" { value = data.fake_echo.it.value }`;

const faults = (set: Record<string, string>) => ({ ".fake/settings.json": JSON.stringify({ faults: set }) });

function withFake(...steps: Step[]) {
  return {
    steps: steps.map((step, index) => ({
      ...step,
      files: index === 0 ? { "fake.tf": requirement(), ...step.files } : step.files,
      get plugins() {
        return fakePlugin().mirror;
      },
    })),
    allow(observed: Observed) {
      madeUp(/(?<=-)[0-9a-f]{8}$/)(observed);
      // OpenTofu forgets create_before_destroy when a delete fails, and so takes another order the next time.
      for (const { instances } of observed.state.resources) {
        for (const object of instances) {
          if (observed.verdict === "apply" || object.deposed) delete object.create_before_destroy;
        }
      }
    },
  };
}

const MODULES = {
  "leaf/main.tf": requirement() + ECHO,
  "outer/main.tf": `${requirement("fake.second")}
    module "inherits" { source = "../leaf" }
    module "passed" {
      source    = "../leaf"
      count     = 2
      providers = { fake = fake.second }
    }
    output "seen" { value = [module.inherits.seen, module.passed[1].seen] }`,
  "own/main.tf": `${requirement()}
    provider "fake" { label = "own" }
    module "inherits" { source = "../leaf" }
    output "seen" { value = module.inherits.seen }`,
};

const DEFAULT = 'provider "fake" { label = "default" }\n';
const aliased = (name: string) => `provider "fake" {\nalias = "${name}"\nlabel = "${name}"\n}\n`;

const DEPENDENT = `
  variable "generation" { default = 1 }
  resource "fake_thing" "server" {
    name    = "server"
    trigger = var.generation
  }
  provider "fake" {
    alias = "inside"
    label = substr(fake_thing.server.id, 0, 6)
  }
  resource "fake_thing" "tenant" {
    provider = fake.inside
    name     = "tenant"
    trigger  = var.generation
  }
  data "fake_echo" "inside" {
    provider = fake.inside
    name     = substr(fake_thing.tenant.id, 0, 6)
  }
  output "seen" { value = data.fake_echo.inside.value }`;

const OLD_THING = { id: "old", name: "old", value: null, trigger: null, size: null, password: null, rules: null };

const EPHEMERAL = `
  variable "generation" { default = 1 }
  resource "terraform_data" "late" { input = var.generation }
  ephemeral "fake_echo" "token" { name = upper("hush-\${terraform_data.late.output}") }
  provider "fake" {
    alias = "inside"
    label = ephemeral.fake_echo.token.value
  }
  resource "fake_thing" "account" {
    provider = fake.inside
    name     = "account"
    value    = var.generation
    password = ephemeral.fake_echo.token.value
    provisioner "local-exec" { command = "echo \${ephemeral.fake_echo.token.value} >> effects.log" }
  }`;
const HIDDEN = ["HUSH-"];

const PAIR = `
  variable "generation" { default = 1 }
  variable "value" { default = "one" }
  resource "fake_thing" "a" {
    name    = "a"
    trigger = var.generation
    value   = var.value
    rules   = [{ port = 22 }, { port = 80, note = var.value }]
    lifecycle { create_before_destroy = true }
  }
  resource "fake_thing" "b" {
    name  = "b"
    value = fake_thing.a.id
  }`;

differential("provider configurations", {
  "aliases, inheritance and providers = {}": withFake(
    {
      files: {
        ...MODULES,
        "main.tf": `${DEFAULT}${aliased("east")}${aliased("west")}
          module "inherits" { source = "./leaf" }
          module "none" {
            source    = "./leaf"
            providers = {}
          }
          module "outer" {
            source    = "./outer"
            providers = { fake = fake.east, fake.second = fake.west }
          }
          module "own" { source = "./own" }
          output "seen" { value = join(" ", flatten([module.inherits.seen, module.outer.seen, module.own.seen])) }`,
      },
      says: ["default/x east/x west/x own/x"],
    },
    { files: main(DEFAULT + aliased("east")), fails: "plan", says: ["Provider configuration not present"] },
    {
      files: main(`${DEFAULT}${aliased("east")}${aliased("west")}
        module "inherits" {
          source    = "./leaf"
          providers = { fake = fake.west }
        }
        module "own" { source = "./own" }`),
    },
  ),
  "the import command reads the data sources that the provider and the key need": withFake({
    files: {
      ".fake/objects/old": JSON.stringify(OLD_THING),
      "main.tf": `
        data "fake_echo" "label" { name = "read" }
        provider "fake" {
          alias = "inside"
          label = data.fake_echo.label.value
        }
        resource "fake_thing" "old" {
          provider = fake.inside
          for_each = toset([data.fake_echo.label.value])
          name     = "old"
        }
        data "fake_echo" "after" {
          provider = fake.inside
          name     = fake_thing.old["read"].id
        }
        output "seen" { value = data.fake_echo.after.value }`,
    },
    command: ["import", 'fake_thing.old["read"]', "old"],
  }),
  "ephemeral resources and write-only arguments": {
    oracle: "terraform",
    ...withFake(
      { files: main(EPHEMERAL), hides: HIDDEN },
      { vars: { generation: 2 }, hides: HIDDEN, empty: false },
      { flags: ["-destroy"], hides: HIDDEN },
      ...refused(
        `${EPHEMERAL}
         resource "terraform_data" "leak" { input = ephemeral.fake_echo.token.value }`,
        `${EPHEMERAL}
         output "leak" { value = ephemeral.fake_echo.token.value }`,
      ),
    ),
  },
  "a provider that is configured from a resource": withFake(
    { files: main(DEPENDENT), ordered: true, says: ["server/tenant"] },
    { vars: { generation: 2 }, says: ["server/tenant"] },
    { vars: { generation: 2 }, flags: ["-destroy"], ordered: true },
  ),
});

differential("a provider that fails", {
  "a failed delete neither taints nor untaints": withFake(
    { files: { ...main(PAIR), ...faults({ "create b": "partial" }) }, mode: "direct", fails: "apply" },
    { files: faults({ delete: "fail" }), fails: "apply", says: ["is tainted"] },
    { files: faults({ "delete a": "fail" }), flags: ["-destroy"], fails: "apply" },
    { files: faults({}), says: ["1 to add, 0 to change, 0 to destroy"] },
  ),
  "an object stays deposed until its delete works": withFake(
    { files: main(PAIR), mode: "direct" },
    { files: faults({ "create a": "fail" }), vars: { generation: 2 }, fails: "apply" },
    { files: faults({ "delete a": "fail" }), vars: { generation: 2 }, fails: "apply" },
    { vars: { generation: 2 }, flags: ["-refresh-only"] },
    { files: faults({}), vars: { generation: 2 }, says: ["deposed object"] },
  ),
  "failed updates and reads": withFake(
    { files: main(PAIR), mode: "direct" },
    { files: faults({ update: "fail" }), vars: { value: "two" }, fails: "apply" },
    { files: faults({ update: "partial" }), vars: { value: "two" }, fails: "apply" },
    { files: faults({ "read b": "fail" }), vars: { value: "two" }, fails: "plan" },
    { vars: { value: "two" }, flags: ["-refresh=false"], empty: true },
  ),
  "a crash loses nothing": withFake(
    { files: { ...main(PAIR), ...faults({ "create b": "crash" }) }, fails: "apply" },
    { files: faults({}), says: ["1 to add"] },
    { files: faults({ "delete a": "crash" }), flags: ["-destroy"], fails: "apply" },
  ),
});
