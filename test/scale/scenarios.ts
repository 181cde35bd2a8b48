import type { Hosts } from "../rig/sshd.ts";

type Files = Record<string, string>;

/** One command on a configuration of size n. */
export interface Scenario {
  readonly title: string;
  /** Whether it needs n SSH hosts, which `hostVariables` passes to it. */
  readonly overSsh?: boolean;
  /** Terraform's format lists all that each object depends on, so the state of a chain grows with n × n. */
  readonly isChain?: boolean;
  /** Applied first, to make the state that the command starts from. */
  earlier?(n: number): Files;
  files(n: number): Files;
  readonly command: string;
  /** What the command prints, and how many times, if it has done all of its work. */
  prints(n: number): readonly [text: string, times: number];
}

const APPLY = "apply -auto-approve";

const blocks = (n: number, block: (index: number) => string): Files => ({
  "main.tf": Array.from({ length: n }, (_, index) => block(index)).join("\n"),
});

const resources = (n: number): Files => blocks(n, (index) => `resource "terraform_data" "old${index}" {}`);

const resourceChain = (n: number): Files =>
  blocks(
    n,
    (index) => `resource "terraform_data" "r${index}" { input = ${index > 0 ? `terraform_data.r${index - 1}.id` : 0} }`,
  );

const runChain = (n: number): Files =>
  blocks(
    n,
    (index) => `
provisioner "local-exec" "step${index}" {
  command = "echo ${index > 0 ? `\${provisioner.step${index - 1}.output.word}` : "first"} > $STEMFORM_OUTPUT/word"
}`,
  );

const oneAtATime = (n: number): Files => ({
  "main.tf": `
resource "terraform_data" "node" {
  count = ${n}
  input = count.index
}
provisioner "local-exec" "service" {
  resource = terraform_data.node
  command  = "echo install \${self.id}"
  rollout {
    batch = 1
    gate  = verify.healthy
    before { command = "echo drain \${self.id}" }
    after { command = "echo enable \${self.id}" }
  }
}
verify "healthy" {
  resource = terraform_data.node
  command  = "true"
}`,
});

/** A machine module and a cluster module, wired in the root. */
const cluster = (provisioning: string): Files => ({
  "main.tf": `
variable "addresses" { type = set(string) }
variable "login" {}
module "node" {
  source   = "./machine"
  for_each = var.addresses
  address  = each.key
  login    = var.login
}
module "cluster" {
  source = "./cluster"
  hosts  = { for key, node in module.node : key => node.host }
}`,
  "machine/main.tf": `
variable "address" {}
variable "login" {}
resource "terraform_data" "this" {
  input = var.address
  connection {
    host        = self.input
    port        = var.login.port
    user        = var.login.user
    private_key = file(var.login.key)
  }
}
output "host" { value = terraform_data.this }`,
  "cluster/main.tf": `variable "hosts" {}\n${provisioning}`,
});

const rolled = (release: number): Files =>
  cluster(`
provisioner "remote-exec" "service" {
  resource = var.hosts
  inline   = ["echo ${release} > release"]
  rollout {
    batch = 3
    gate  = verify.healthy
    last { inline = ["test -e leader"] }
    before { inline = ["echo drained \${self.id}"] }
    after { inline = ["echo enabled \${self.id}"] }
  }
}
verify "healthy" {
  resource = var.hosts
  inline   = ["test -s release"]
}`);

/** The probe finds another token each time, so the plan shows each host that it has asked. */
const probed = (): Files =>
  cluster(`
provisioner "remote-exec" "service" {
  resource = var.hosts
  inline   = ["touch installed", "echo first > $STEMFORM_OUTPUT/token"]
  expect { inline = ["test -e installed", "echo $$ > $STEMFORM_OUTPUT/token"] }
}`);

export function hostVariables({ hosts, user, privateKeyPath }: Hosts, n: number): Files {
  const addresses = hosts.slice(0, n).map(({ address }) => address);
  const login = { port: hosts[0]?.port, user, key: privateKeyPath };
  return { "hosts.auto.tfvars.json": JSON.stringify({ addresses, login }) };
}

export const SCENARIOS = {
  moved: {
    title: "`moved` blocks",
    earlier: resources,
    files: (n) =>
      blocks(
        n,
        (index) => `
resource "terraform_data" "new${index}" {}
moved {
  from = terraform_data.old${index}
  to   = terraform_data.new${index}
}`,
      ),
    command: APPLY,
    prints: (n) => [" has moved to ", n],
  },
  removed: {
    title: "`removed` blocks",
    earlier: resources,
    files: (n) =>
      blocks(
        n,
        (index) => `
removed {
  from = terraform_data.old${index}
  lifecycle { destroy = false }
}`,
      ),
    command: APPLY,
    prints: (n) => [": Removal from state complete", n],
  },
  runs: {
    title: "a chain of local runs",
    isChain: true,
    files: runChain,
    command: APPLY,
    prints: (n) => [": Run complete", n],
  },
  chain: {
    title: "destroy of a chain of resources",
    isChain: true,
    earlier: resourceChain,
    files: resourceChain,
    command: "destroy -auto-approve",
    prints: (n) => [": Destruction complete", n],
  },
  batch: {
    title: "`batch = 1` with a local run, gate and hooks",
    files: oneAtATime,
    command: APPLY,
    prints: (n) => [": enable ", n],
  },
  hooks: {
    title: "a rollout with hooks over SSH hosts in modules",
    overSsh: true,
    earlier: () => rolled(1),
    files: () => rolled(2),
    command: APPLY,
    prints: (n) => [": enabled ", n],
  },
  expect: {
    title: "a refresh with `expect` on SSH hosts",
    overSsh: true,
    earlier: probed,
    files: probed,
    command: "plan -refresh-only",
    prints: (n) => ["has found a new value", n],
  },
} satisfies Record<string, Scenario>;
