// What OpenTofu 1.12 added to the registry protocols and the CLI configuration.
import { afterEach, beforeEach, expect, test } from "vitest";
import { PLATFORM } from "../../src/install/place.ts";
import { sha256, startRegistry, zipOf } from "../rig/registry.ts";
import { needs } from "../rig/tools.ts";

const ELSEWHERE = `h1:${"A".repeat(43)}=`;
const LOCK = ".terraform.lock.hcl";
const WIDGET = { "main.tf": 'terraform {\nrequired_providers {\nwidget = { source = "acme/widget" }\n}\n}' };

needs("zip")("init", () => {
  let registry: Awaited<ReturnType<typeof startRegistry>>;
  beforeEach(async () => {
    registry = await startRegistry();
  });
  afterEach(() => registry.stop());

  test("locks the hashes that the registry gives for other platforms", async () => {
    const { download, details } = await registry.publishProvider("acme/widget", "1.0.0");
    registry.pages.set(download, { ...details, packages: { plan9_arm: { hashes: [ELSEWHERE, 'h1:"'] } } });
    const here = await registry.project(WIDGET);
    await here.ok("init");
    expect(here.read(LOCK).match(/"h1:.*/g)).toHaveLength(2);
    expect(here.read(LOCK)).toContain(ELSEWHERE);
  });

  test.for([true, false])("locks those of a mirror with trust_all_hashes = %s", async (trusted) => {
    const zip = await zipOf({ "terraform-provider-widget": "#!/bin/sh\n" });
    const base = "/mirror/registry.opentofu.org/acme/widget";
    const archives = {
      [PLATFORM]: { url: "a.zip", hashes: [`zh:${sha256(zip)}`] },
      plan9_arm: { url: "b.zip", hashes: [ELSEWHERE] },
    };
    registry.pages
      .set(`${base}/index.json`, { versions: { "1.0.0": {} } })
      .set(`${base}/1.0.0.json`, { archives })
      .set(`${base}/a.zip`, zip);
    const mirror = `network_mirror {\nurl = "${registry.url}/mirror/"\ntrust_all_hashes = ${trusted}\n}`;
    const here = await registry.project(WIDGET, `provider_installation {\n${mirror}\n}`);
    await here.ok("init");
    expect(here.read(LOCK).includes(ELSEWHERE)).toBe(trusted);
  });

  test.for([true, false])("downloads a module with use_registry_credentials = %s", async (wanted) => {
    registry.publishModule("acme/net/any", "1.2.0", "");
    registry.pages
      .set("/v1/modules/acme/net/any/1.2.0/download", { location: "/package", use_registry_credentials: wanted })
      .set("/package", await zipOf({ "main.tf": "" }));
    const here = await registry.project(
      { "main.tf": `module "net" {\nsource = "acme/net/any"\nversion = "~> 1.0"\n}` },
      'credentials "registry.opentofu.org" { token = "letmein" }',
    );
    await here.ok("init");
    expect(registry.requests.at(-1)).toEqual({
      path: "/package",
      authorization: wanted ? "Bearer letmein" : undefined,
    });
    expect((await here.ok("modules")).stdout).toContain('"net"[acme/net/any] 1.2.0 (~> 1.0)');
  });
});
