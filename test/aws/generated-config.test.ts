import { expect, onTestFinished, test } from "vitest";
import { FAKE_REQUIREMENT, fakePlugin } from "../rig/fake-provider.ts";
import { startMoto } from "../rig/moto.ts";
import { type Files, type Project, project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { AMI, projectOn } from "./cloud.ts";

const importing = (targets: Record<string, string>) =>
  Object.entries(targets)
    .map(([to, id]) => `import {\n  to = ${to}\n  id = ${JSON.stringify(id)}\n}\n`)
    .join("");

/** Each block with its comment. Terraform writes them in any order, and under its own name. */
const blocksOf = (text: string) =>
  text
    .split(/^# __generated__ by \w+/m)
    .slice(2)
    .map((block) => block.trimEnd())
    .sort();

/** The files go where neither tool reads them. */
async function generateWithBoth(folder: Project) {
  folder.write({ "out/.keep": "" });
  const [theirs, ours] = await Promise.all([
    folder.stock("terraform", "plan -json -lock=false -generate-config-out=out/theirs.tf"),
    folder.run("plan -json -lock=false -generate-config-out=out/ours.tf -out=ours.plan"),
  ]);
  const blocks = blocksOf(folder.read("out/theirs.tf"));
  expect(blocksOf(folder.read("out/ours.tf"))).toEqual(blocks);
  expect(ours.code, ours.stdout).toBe(theirs.code);
  const messages = ({ stdout }) => stdout.trimEnd().split("\n").map(JSON.parse);
  const changes = (result) =>
    Object.fromEntries(
      messages(result).flatMap(({ type, change }) =>
        type === "planned_change" ? [[change.resource.addr, change]] : [],
      ),
    );
  if (theirs.code === 0) expect(changes(ours)).toEqual(changes(theirs));
  return { blocks, code: ours.code, diagnostics: messages(ours).flatMap(({ diagnostic }) => diagnostic ?? []) };
}

async function initialised(files: Files) {
  const folder = await project(files);
  expect(await folder.stock("terraform", "init")).toMatchObject({ code: 0 });
  return folder;
}

needs("terraform", "plugins")("generated configuration", () => {
  test.concurrent("equals Terraform's for random, time and built-in resources, and applies", async () => {
    const folder = await initialised({
      "main.tf": `provider "random" { alias = "other" }
        import {
          to       = random_integer.aliased
          id       = "5,1,9,seed \${"$"}{x} é"
          provider = random.other
        }
        ${importing({
          "random_id.id": "web-,p-9hUg",
          "random_string.text": "abc",
          "random_password.secret": "opensesame",
          "random_uuid.uuid": "aabbccdd-eeff-0011-2233-445566778899",
          "random_bytes.bytes": "8/fu3q+2DcgSJ19i0jZ5Cw==",
          "time_offset.later": "2020-02-12T06:36:13Z,0,0,7,0,0,0",
          "terraform_data.plain": "x",
        })}`,
    });
    const { blocks, code } = await generateWithBoth(folder);
    expect([blocks.length, code]).toEqual([8, 0]);
    await folder.ok("apply ours.plan");
    folder.write({ "generated.tf": folder.read("out/ours.tf") });
    await folder.ok("plan -detailed-exitcode");
    await folder.ok("fmt -check generated.tf");
  });

  test.concurrent("equals Terraform's for nested attributes, from a provider that suggests no configuration", async () => {
    const folder = await project({
      "fake.tf": FAKE_REQUIREMENT,
      "main.tf": `resource "fake_thing" "a" {
        name    = "[1.50, {\\"a b\\": null, \\"c\\": {}}]"
        value   = "two\\nlines %%{ \\"quoted\\" }"
        trigger = ""
        rules   = [{ port = 22 }, { port = 80, note = "12" }]
      }`,
    });
    await folder.stock("terraform", ["init", `-plugin-dir=${fakePlugin().mirror}`]);
    await folder.apply();
    const { id } = folder.state().resources[0].instances[0].attributes;
    folder.write({
      "terraform.tfstate": null,
      "terraform.tfstate.backup": null,
      "main.tf": importing({ "fake_thing.a": id }),
    });
    expect((await generateWithBoth(folder)).blocks).toEqual([expect.stringContaining("rules = [\n    {\n")]);
  });

  test.concurrent("is refused alike for tls, whose resources cannot be imported", async () => {
    const folder = await initialised({ "main.tf": importing({ "tls_private_key.key": "a" }) });
    const line = "plan -no-color -lock=false -generate-config-out=new.tf";
    for (const { code, stderr } of [await folder.stock("terraform", line), await folder.run(line)])
      expect([code, /Error: .*/.exec(stderr)[0]]).toEqual([1, "Error: Resource Import Not Implemented"]);
    expect(folder.exists("new.tf")).toBe(false);
  });

  test.concurrent("is written for tls resources that the state has already, which Terraform would destroy", async () => {
    const folder = await initialised({
      "main.tf": `resource "tls_private_key" "key" { algorithm = "ECDSA" }
        resource "tls_cert_request" "request" {
          private_key_pem = tls_private_key.key.private_key_pem
          dns_names       = ["a.test", "b.test"]
          subject { common_name = "a.test" }
        }`,
    });
    expect(await folder.stock("terraform", "apply -auto-approve")).toMatchObject({ code: 0 });
    folder.write({ "main.tf": importing({ "tls_private_key.key": "a", "tls_cert_request.request": "b" }) });
    expect((await folder.stock("terraform", "plan -generate-config-out=theirs.txt")).stdout).toContain("2 to destroy");
    const { stderr } = await folder.run("plan -generate-config-out=ours.txt");
    const text = folder.read("ours.txt");
    expect(text).toContain('"key" {\n  algorithm   = "ECDSA"\n');
    expect(text).toMatch(/dns_names += \["a.test", "b.test"\][^}]*subject \{\n {4}common_name += "a.test"/);
    expect(text).not.toContain("PRIVATE KEY");
    expect(stderr).toMatch(/on ours.txt line 8.*\n.*private_key_pem = null # sensitive/);
  });

  test.concurrent("never overwrites, and says what it cannot write", async () => {
    const folder = await project({ "main.tf": importing({ "random_id.a": "AAA" }), "taken.tf": "# mine\n" });
    await folder.ok("init");
    const refusal = async (line: string) => (await folder.run(line)).stderr;
    expect(await refusal("plan")).toContain("plan -generate-config-out=FILE");
    expect(await refusal("plan -generate-config-out=taken.tf")).toContain("would be overwritten");
    expect(await refusal("plan -destroy -generate-config-out=new.tf")).toContain("Incompatible options");
    for (const [to, text] of [
      ["random_id.a[0]", "count or for_each"],
      ["module.m.random_id.a", "Declare it."],
    ]) {
      folder.write({ "main.tf": importing({ [to]: "AAA" }) });
      expect(await refusal("plan -generate-config-out=new.tf")).toContain(text);
    }
    expect([folder.read("taken.tf"), folder.exists("new.tf")]).toEqual(["# mine\n", false]);
    folder.write({ "main.tf": importing({ "random_id.a": "AAA" }) });
    const { stdout } = await folder.ok("plan -generate-config-out=new.tf");
    expect(stdout).toMatch(/will be imported\n.*config will be generated[\s\S]*configuration is in new\.tf/);
  });
});

const ESTATE = `resource "aws_vpc" "main" {
  cidr_block = "10.1.0.0/16"
  tags       = { Name = "main", "cost centre" = "$\${café}" }
}
resource "aws_subnet" "a" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.1.1.0/24"
}
resource "aws_security_group" "web" {
  vpc_id = aws_vpc.main.id
  dynamic "ingress" {
    for_each = [22, 443]
    content {
      from_port   = ingress.value
      to_port     = ingress.value
      protocol    = "tcp"
      cidr_blocks = ["10.0.0.0/8"]
    }
  }
}
resource "aws_instance" "web" {
  ami           = "${AMI}"
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.a.id
}
resource "aws_iam_role" "web" {
  name = "web"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = ["a.test", "b.test"] } }]
  })
}
resource "aws_s3_bucket" "files" { bucket = "files" }
resource "aws_ssm_parameter" "secret" {
  name  = "secret"
  type  = "SecureString"
  value = "opensesame"
}
resource "aws_vpc_security_group_egress_rule" "out" {
  security_group_id = aws_security_group.web.id
  ip_protocol       = "-1"
  cidr_ipv4         = "10.0.0.0/8"
}`;

needs(
  "terraform",
  "plugins",
  "moto_server",
)("generated configuration for AWS", () => {
  test("equals Terraform's, and its errors point into the written file", { timeout: 600_000 }, async () => {
    const moto = await startMoto();
    onTestFinished(() => moto.stop());
    const folder = await projectOn(moto, { "main.tf": ESTATE });
    await folder.stock("terraform", "init");
    await folder.apply();
    const ids = folder
      .state()
      .resources.map(({ type, name, instances }) => [`${type}.${name}`, instances[0].attributes.id]);
    folder.write({
      "terraform.tfstate": null,
      "terraform.tfstate.backup": null,
      "main.tf": importing(Object.fromEntries(ids)),
    });
    const { blocks, diagnostics } = await generateWithBoth(folder);
    expect(blocks).toHaveLength(8);
    const text = folder.read("out/ours.tf");
    expect(text).toMatch(/assume_role_policy = jsonencode\(\{[\s\S]*value += null # sensitive/);
    expect(text).not.toContain("opensesame");
    // The parameter needs a value, which is sensitive.
    const { range, snippet } = diagnostics.find(({ address }) => address === "aws_ssm_parameter.secret");
    expect([range.filename, text.split("\n")[range.start.line - 1]]).toEqual(["out/ours.tf", snippet.code]);
  });
});
