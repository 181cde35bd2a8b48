import { afterAll, beforeAll, expect, test } from "vitest";
import { PLATFORM } from "../../src/install/place.ts";
import { project } from "../rig/project.ts";
import { startRegistry } from "../rig/registry.ts";
import { needs, tool } from "../rig/tools.ts";

const requiring = (source: string) => `terraform {\n required_providers {\n widget = { source = "${source}" }\n}\n}`;

needs("zip", "tofu")("a CLI configuration in the first HCL means what it means to OpenTofu", () => {
  let registry: Awaited<ReturnType<typeof startRegistry>>;
  beforeAll(async () => {
    registry = await startRegistry();
    registry.access.token = "right";
    await registry.publishProvider("acme/widget", "1.0.0");
  });
  afterAll(() => registry.stop());

  // The registry has 1.0.0 and wants its token. The folder "mirror" has 2.0.0.
  test.each([
    [
      "a repeated key",
      "1.0.0",
      'disable_checkpoint = true\ndisable_checkpoint = false\ncredentials "HOST" {\n token = "wrong"\n token = "right"\n}',
    ],
    [
      "commas and quoted names",
      "1.0.0",
      '"credentials" "HOST" { "token" = "ri\\x67ht", }, /* a */ other = [1, 2,], // b',
    ],
    ["objects in place of labels", "1.0.0", 'credentials = { "HOST" = { token = "right" } }'],
    [
      "a label without quotes",
      "2.0.0",
      'credentials app.example.com { token = "x" }\nprovider_installation {\n filesystem_mirror {\n path = "mirror"\n}\n}',
    ],
    [
      "nested blocks on one line",
      "2.0.0",
      'provider_installation { filesystem_mirror { path = "mirror" include = ["HOST/*/*"] } direct { exclude = ["HOST/*/*"] } }',
    ],
    [
      "a repeated list",
      "2.0.0",
      'provider_installation { filesystem_mirror { path = "mirror", include = ["HOST/*/*"], include = ["a/b"] } }',
    ],
    [
      "CRLF and a heredoc",
      "1.0.0",
      'note = <<END\r\n } "\r\nEND\r\ncredentials "HOST"\r\n{\r\n token = "right"\r\n}\r\n',
    ],
    ["JSON", "2.0.0", '{"provider_installation": [{"filesystem_mirror": [{"path": "mirror"}]}], "credentials": {}}'],
  ])("%s", async (_, version, text) => {
    for (const program of [tool("tofu"), "stemform"]) {
      const folder = await registry.project({
        "main.tf": requiring(`${registry.host}/acme/widget`),
        [`mirror/${registry.host}/acme/widget/2.0.0/${PLATFORM}/terraform-provider-widget`]: "#!/bin/sh\n",
      });
      folder.write({ "cli.tfrc": text.replaceAll("HOST", registry.host) });
      expect(await folder.start(program, ["init"], { input: "" }).result).toMatchObject({ code: 0, stderr: "" });
      expect(folder.read(".terraform.lock.hcl")).toContain(`"${version}"`);
    }
  });
});

test.each([
  ['a = 1\ncredentials "x" {\n token = "sesame"', 2, 'lacks its "}"'],
  ['\ntoken = "sesame\n', 2, "double quotes"],
  ['a = "sesame\\q"', 1, "backslash"],
  ['credentials "x" {\n token = ["sesame"]\n}', 2, '"token" takes text'],
  ["provider_installation {\n\n drect {}\n}", 3, '"drect"'],
  [`a = ${"[".repeat(100_000)}`, 1, "50 deep"],
])("a mistake in it is located, and the line is not shown: %#", async (text, line, message) => {
  const folder = await project({ "main.tf": "", "cli.tfrc": text });
  const { code, stderr } = await folder.run("init", { env: { TF_CLI_CONFIG_FILE: "cli.tfrc" } });
  expect(code).toBe(1);
  expect(stderr).toContain(`cli.tfrc:${line}:`);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain("sesame");
});
