// The real programs that the tests run against: where each is found, and which package has it.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const TOOLS_DIRECTORY = fileURLToPath(new URL("../.tools", import.meta.url));

export const PLUGINS = ["null", "local", "random", "tls", "time", "external", "aws", "postgresql", "template"];

/**
 * `environment` is a folder under .tools/ that holds the `conda` or `npm` packages; `debian` is an apt package.
 * A tool with a `folder` is that folder of its environment, not a program.
 */
export const TOOLS = {
  tofu: { environment: "tf", conda: ["opentofu=1.11"], version: /^OpenTofu v1\.11\./ },
  terraform: { environment: "tf", conda: ["terraform=1.15"], version: /^Terraform v1\.15\./ },
  plugins: { environment: "tf", conda: PLUGINS.map((name) => `terraform-provider-${name}`) },
  moto_server: { environment: "py", conda: ["moto=5", "flask", "flask-cors"] },
  "ansible-playbook": { environment: "py", conda: ["ansible-core"] },
  postgres: { environment: "py", conda: ["postgresql"] },
  "helm-plugin": { environment: "drivers", conda: ["terraform-provider-helm=3"], folder: "plugins" },
  "kubernetes-plugin": { environment: "kubernetes", conda: ["terraform-provider-kubernetes=3"], folder: "plugins" },
  "kube-apiserver": { environment: "kubernetes", conda: ["kubernetes-server=1.34"] },
  etcd: { environment: "kubernetes", conda: ["etcd=3"] },
  "restapi-plugin": { environment: "fleet", conda: ["terraform-provider-restapi=3"], folder: "plugins" },
  terragrunt: { environment: "drivers", conda: ["terragrunt=1.0", "terraform=1.15"] },
  conftest: { environment: "drivers", conda: ["conftest"] },
  // Later versions need Node 22.
  "azurite-blob": { environment: "npm", npm: "azurite@3.35.0" },
  sshd: { debian: "openssh-server", places: ["/usr/sbin"] },
  zookeeper: { debian: "zookeeper", program: "zkServer.sh", places: ["/usr/share/zookeeper/bin"] },
  haproxy: { debian: "haproxy", places: ["/usr/sbin"] },
  socat: { debian: "socat" },
  // A separate host sees only /usr, so it needs Debian's PostgreSQL and Python.
  pg_ctlcluster: { debian: "postgresql" },
  py3clean: { debian: "python3" },
  chromium: { debian: "chromium" },
  sudo: { debian: "sudo" },
  busybox: { debian: "busybox" },
  setfacl: { debian: "acl" },
  setfattr: { debian: "attr" },
  chattr: { debian: "e2fsprogs" },
  dropbear: { debian: "dropbear-bin", places: ["/usr/sbin"] },
  tcsh: { debian: "tcsh" },
  fish: { debian: "fish" },
  tmux: { debian: "tmux" },
  git: { debian: "git" },
  openssl: { debian: "openssl" },
  curl: { debian: "curl" },
  gpg: { debian: "gnupg" },
  zip: { debian: "zip" },
};

export function onPath(program, places = []) {
  return [...(process.env.PATH ?? "").split(delimiter).filter(Boolean), ...places]
    .map((directory) => join(directory, program))
    .filter((path) => existsSync(path));
}

/** The path of the program, or for "plugins" the folder to give to -plugin-dir. Undefined when it is missing. */
export function findTool(name) {
  const tool = TOOLS[name];
  if (!tool) throw new Error(`Unknown tool "${name}". Add it to scripts/tools.mjs.`);
  if (name === "plugins") return findPlugins();
  if (tool.folder) {
    const folder = join(TOOLS_DIRECTORY, tool.environment, tool.folder);
    return existsSync(folder) ? realpathSync(folder) : undefined;
  }
  const program = tool.program ?? name;
  const installed = tool.environment && join(TOOLS_DIRECTORY, tool.environment, "bin", program);
  if (installed && existsSync(installed)) return installed;
  return onPath(program, tool.places).find((path) => !tool.version || tool.version.test(versionOf(path)));
}

function versionOf(path) {
  const env = { ...process.env, CHECKPOINT_DISABLE: "1" };
  return spawnSync(path, ["version"], { encoding: "utf8", env }).stdout ?? "";
}

function findPlugins() {
  const directory = join(TOOLS_DIRECTORY, "tf", "plugins");
  const complete = ["registry.terraform.io", "registry.opentofu.org"].every((host) => {
    const folder = join(directory, host, "hashicorp");
    const present = existsSync(folder) ? readdirSync(folder) : [];
    return PLUGINS.every((name) => present.includes(name));
  });
  // Terraform does not follow links when it searches a plugin folder.
  return complete ? realpathSync(directory) : undefined;
}

export function enablingCommand(name) {
  const { debian, npm } = TOOLS[name];
  if (npm) return "npm run tools";
  return debian ? `sudo apt-get install ${debian}` : "install micromamba, then run: npm run tools";
}
