import { expect, onTestFinished, test } from "vitest";
import { installedProviders } from "../../src/install/installed.ts";
import { openCatalog } from "../../src/providers/catalog.ts";
import { stringValue } from "../../src/values/construct.ts";
import { formatPath } from "../../src/values/path.ts";
import { project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { create, objectFor, plain } from "./client.ts";

async function start(type: string) {
  const folder = await project({ "main.tf": `provider "${type}" {}` });
  await folder.ok("init");
  const place = {
    workingDirectory: folder.dir,
    dataDirectory: folder.path(".terraform"),
    environment: folder.environment(),
  };
  const catalog = openCatalog({ ...place, ...installedProviders(place) });
  onTestFinished(() => catalog.close());
  const provider = await catalog.start({ host: "registry.opentofu.org", namespace: "hashicorp", type });
  const config = objectFor(provider.schema.provider);
  expect(await provider.validateConfig(config)).toEqual({ problems: [] });
  expect(await provider.configure(config)).toEqual({ problems: [] });
  return provider;
}

needs("plugins", "terraform")("real plugins", () => {
  test("their schemas are the ones that Terraform prints, also from the cache", async () => {
    const names = ["random", "tls", "time", "local", "external", "template", "postgresql"];
    const folder = await project({ "main.tf": names.map((name) => `provider "${name}" {}\n`).join("") });
    await folder.ok("init");
    const theirs = JSON.parse((await folder.stock("terraform", "providers schema -json")).stdout, (key, value) =>
      key === "deprecation_message" ? undefined : value,
    );
    expect(JSON.parse((await folder.ok("providers schema -json")).stdout)).toEqual(theirs);
    expect(JSON.parse((await folder.ok("providers schema -json")).stdout)).toEqual(theirs);
  });

  test("an object is planned, created, upgraded, read and imported", async () => {
    const provider = await start("random");
    const { planned, applied } = await create(provider, "random_id", { byte_length: 4, prefix: "é-" });
    expect(planned.value.entries.get("hex").kind).toBe("unknown");
    const object = plain(applied.value);
    expect(object.hex).toMatch(/^é-[0-9a-f]{8}$/);
    expect(plain((await provider.upgrade("random_id", { version: 0, json: JSON.stringify(object) })).value)).toEqual(
      object,
    );
    expect(plain((await provider.read("random_id", applied, undefined)).value)).toEqual(object);
    const { objects } = await provider.import("random_id", { id: `é-,${object.id}` });
    expect(objects.map(({ type, value }) => [type, plain(value).hex])).toEqual([["random_id", object.hex]]);

    const config = objectFor(provider.schema.resource("managed", "random_id").block, { byte_length: 8, prefix: "é-" });
    const change = await provider.plan({
      type: "random_id",
      prior: applied,
      proposed: config,
      config,
      meta: undefined,
    });
    expect(change.requiresReplace.map(formatPath)).toEqual([".byte_length"]);
  });

  test("a provider's complaint keeps its attribute, and an ephemeral resource opens", async () => {
    const provider = await start("random");
    const config = objectFor(provider.schema.resource("managed", "random_string").block, { length: 0 });
    const [problem] = (await provider.validate("managed", "random_string", config)).problems;
    expect([problem.severity, formatPath(problem.path)]).toEqual(["error", ".length"]);

    const wanted = objectFor(provider.schema.resource("ephemeral", "random_password").block, { length: 12 });
    const opened = await provider.openEphemeral("random_password", wanted);
    expect(plain(opened.value).result).toHaveLength(12);
    expect(await provider.closeEphemeral("random_password", opened)).toEqual({ problems: [] });
  });

  test("a function gives a value, or blames its argument", async () => {
    const provider = await start("time");
    const parsed = await provider.callFunction("rfc3339_parse", [stringValue("2024-02-29T12:00:00Z")]);
    expect(plain(parsed.value)).toMatchObject({ day: 29, unix: 1709208000 });
    expect(await provider.callFunction("rfc3339_parse", [stringValue("soon")])).toMatchObject({ argument: 0 });
  });

  test("a plugin from the oldest SDK reads data larger than any buffer, and says what it lacks", async () => {
    const provider = await start("template");
    const template = "x".repeat(1_000_000);
    const config = objectFor(provider.schema.resource("data", "template_file").block, { template });
    expect(plain((await provider.readData("template_file", config, undefined)).value).rendered).toBe(template);
    const { problems } = await provider.upgradeIdentity("template_dir", { version: 0, json: "{}" });
    expect(problems[0].detail).toContain("does not support UpgradeResourceIdentity");
  });
});
