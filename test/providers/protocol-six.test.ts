// The real kubernetes and helm plugins against a real API server, with Terraform as the judge.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Kubernetes, startKubernetes, withoutClusters } from "../rig/kubernetes.ts";
import { type Files, type Project, project, variableFlags } from "../rig/project.ts";
import { needs, tool } from "../rig/tools.ts";

type Name = "kubernetes" | "helm";

const LOGIN = `
  host                   = var.cluster.host
  token                  = var.cluster.token
  cluster_ca_certificate = var.cluster.certificate`;

/** A dynamic attribute, a provider function, an ephemeral resource, a write-only argument and a data source. */
const KUBERNETES = `
provider "kubernetes" {${LOGIN}
}
resource "kubernetes_manifest" "settings" {
  manifest = provider::kubernetes::manifest_decode(<<-YAML
    apiVersion: v1
    kind: ConfigMap
    metadata: { name: settings, namespace: default }
    data: { greeting: "\${var.greeting}" }
    YAML
  )
}
resource "kubernetes_service_account_v1" "robot" {
  metadata { name = "robot" }
}
ephemeral "kubernetes_token_request_v1" "robot" {
  metadata {
    name      = kubernetes_service_account_v1.robot.metadata[0].name
    namespace = split("/", kubernetes_service_account_v1.robot.id)[0]
  }
}
resource "kubernetes_secret_v1" "token" {
  metadata { name = "token" }
  data_wo          = { token = ephemeral.kubernetes_token_request_v1.robot.token }
  data_wo_revision = 1
}
data "kubernetes_resource" "namespace" {
  api_version = "v1"
  kind        = "Namespace"
  metadata { name = "default" }
}
output "phase" { value = data.kubernetes_resource.namespace.object.status.phase }`;

/** Nested attributes, which only protocol 6 has: in the provider block, as a list, sensitive, and computed. */
const HELM = `
provider "helm" {
  kubernetes = {${LOGIN}
  }
}
resource "helm_release" "site" {
  name          = "site"
  chart         = "./chart"
  set           = [{ name = "greeting", value = var.greeting }]
  set_sensitive = [{ name = "password", value = "open-sesame" }]
}
output "revision" { value = helm_release.site.metadata.revision }`;

const CHART = {
  "chart/Chart.yaml": "apiVersion: v2\nname: site\nversion: 1.0.0\n",
  "chart/templates/site.yaml": `apiVersion: v1
kind: ConfigMap
metadata: { name: site }
data: { greeting: "{{ .Values.greeting }}", password: "{{ .Values.password }}" }
`,
};

const TOOLS = ["terraform", "kubernetes-plugin", "helm-plugin", "kube-apiserver", "etcd", "openssl"];

needs(...TOOLS)("protocol 6", () => {
  let cluster: Kubernetes;
  const configMap = (name: string) => cluster.read(`/api/v1/namespaces/default/configmaps/${name}`);

  beforeAll(async () => {
    cluster = await startKubernetes();
  });
  afterAll(() => cluster?.stop());

  async function using(name: Name, text = "", files: Files = {}) {
    const { host, token, certificate } = cluster;
    const folder = await project({
      ...files,
      "main.tf": `
        terraform {
          required_providers {
            ${name} = { source = "hashicorp/${name}" }
          }
        }
        variable "cluster" {}
        variable "greeting" { default = "grüß dich" }
        ${text}`,
      "terraform.tfvars.json": JSON.stringify({ cluster: { host, token, certificate } }),
    });
    Object.assign(folder.env, withoutClusters(folder.path("helm")));
    await folder.ok(["init", `-plugin-dir=${tool(`${name}-plugin`)}`]);
    return folder;
  }

  /** Both tools plan from Stemform's state. */
  async function expectSamePlan(folder: Project, variables: Record<string, string>, actions: string[]) {
    const plan = ["plan", "-out=plan", ...variableFlags(variables)];
    const changesIn = ({ stdout }) => JSON.parse(stdout).resource_changes.filter(({ mode }) => mode === "managed");
    expect(await folder.stock("terraform", plan)).toMatchObject({ code: 0 });
    const theirs = changesIn(await folder.stock("terraform", "show -json plan"));
    await folder.ok(plan);
    expect(changesIn(await folder.ok("show -json plan"))).toEqual(theirs);
    expect(theirs.flatMap(({ change }) => change.actions)).toEqual(actions);
  }

  test.for<Name>(["kubernetes", "helm"])("is all that %s speaks, and gives Terraform's schema", async (name) => {
    const plugins = tool(`${name}-plugin`) ?? "";
    const [program = ""] = readdirSync(plugins, { recursive: true, encoding: "utf8" }).filter((path) =>
      path.includes(`terraform-provider-${name}_`),
    );
    const folder = await using(name);
    const plugin = folder.start(join(plugins, program), [], {
      env: {
        TF_PLUGIN_MAGIC_COOKIE: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
        PLUGIN_PROTOCOL_VERSIONS: "5",
        TMPDIR: folder.dir,
      },
    });
    await plugin.waitFor("|grpc|").finally(() => plugin.kill("SIGKILL"));
    expect((await plugin.result).stdout).toMatch(/^1\|6\|/);

    const theirs = JSON.parse((await folder.stock("terraform", "providers schema -json")).stdout);
    expect(JSON.parse((await folder.ok("providers schema -json")).stdout)).toEqual(theirs);
  });

  test("the kubernetes plugin creates, updates and destroys as under Terraform", async () => {
    const folder = await using("kubernetes", KUBERNETES);
    await folder.apply();
    expect(await folder.outputs()).toEqual({ phase: "Active" });
    expect((await configMap("settings")).data).toEqual({ greeting: "grüß dich" });
    const { data } = await cluster.read("/api/v1/namespaces/default/secrets/token");
    expect(atob(data.token)).toMatch(/^eyJ/);
    expect(folder.read("terraform.tfstate")).not.toContain(atob(data.token));

    await expectSamePlan(folder, { greeting: "hello" }, ["update", "no-op", "no-op"]);
    await folder.ok("apply plan");
    expect((await configMap("settings")).data).toEqual({ greeting: "hello" });
    await folder.destroy();
    expect(await configMap("settings")).toMatchObject({ code: 404 });
  });

  test("the helm plugin installs, upgrades and uninstalls as under Terraform", async () => {
    const folder = await using("helm", HELM, CHART);
    expect((await folder.apply()).stdout).not.toContain("open-sesame");
    expect((await configMap("site")).data).toEqual({ greeting: "grüß dich", password: "open-sesame" });

    await expectSamePlan(folder, { greeting: "hello" }, ["update"]);
    await folder.ok("apply plan");
    expect(await folder.outputs()).toEqual({ revision: 2 });
    expect((await configMap("site")).data.greeting).toBe("hello");
    expect(await folder.stock("terraform", "plan -detailed-exitcode -var=greeting=hello")).toMatchObject({ code: 0 });
    await folder.destroy();
    expect(await configMap("site")).toMatchObject({ code: 404 });
  });
});
