// conda-forge has no plugin that speaks protocol 6. OpenTofu running the fake one shows that it speaks it truly.
import { expect, test } from "vitest";
import { withFakeProvider } from "../rig/fake-provider.ts";
import { project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";

const configuration = (protocol: number) => `
provider "fake" { label = "site" }
data "fake_echo" "a" { name = "db" }
ephemeral "fake_echo" "secret" { name = "key" }
resource "fake_thing" "a" {
  name     = provider::fake::shout(data.fake_echo.a.value)
  password = ephemeral.fake_echo.secret.value
  ${protocol === 6 ? 'rules = [{ port = 22 }, { port = 443, note = "web" }]' : ""}
}`;

needs("tofu")("the fake plugin, beside OpenTofu", () => {
  test.each([5, 6])("protocol %i gives the same schema, and a state that OpenTofu agrees with", async (protocol) => {
    const folder = await project({ "main.tf": configuration(protocol) });
    const controls = await withFakeProvider(folder, { protocol });
    const schemas = ({ stdout }) => JSON.parse(stdout).provider_schemas["example.com/test/fake"];
    const ours = schemas(await folder.ok("providers schema -json"));
    const theirs = schemas(await folder.stock("tofu", "providers schema -json"));
    expect(ours.resource_schemas).toEqual(theirs.resource_schemas);
    expect(ours.functions).toEqual(theirs.functions);

    expect((await folder.apply()).created).toEqual(["fake_thing.a"]);
    expect(controls.objects()).toEqual(["SITE/DB"]);
    expect(folder.read("terraform.tfstate")).not.toContain("site/key");
    expect(await folder.stock("tofu", "plan -detailed-exitcode")).toMatchObject({ code: 0 });
    await folder.destroy();
    expect(controls.objects()).toEqual([]);
  });
});
