import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Hosts, startHosts } from "../test/rig/sshd.ts";
import { type Engine, type Files, Project } from "./project.ts";
import { everyEngine } from "./stock.ts";
import type { Contender, Trial, Workload } from "./workload.ts";

const LARGE_BYTES = 3 * 2 ** 30;

/** About 1 KB each, in 20 folders. */
const SITE: Files = Object.fromEntries(
  Array.from({ length: 1000 }, (_, n) => [`site/part-${n % 20}/page-${n}.html`, `<p>Page ${n}</p>\n`.repeat(64)]),
);

type Form = "inside" | "named";

/** Inside a resource, only replacing that resource uploads it again. */
function configuration(
  { hosts: [host], user, privateKeyPath }: Hosts,
  form: Form,
  source: string,
  destination: string,
): Files {
  const upload = `source = "${source}"\ndestination = "${destination}"`;
  const text = `
resource "terraform_data" "host" {
  connection {
    host        = "${host?.address}"
    port        = ${host?.port}
    user        = "${user}"
    private_key = file("${privateKeyPath}")
  }
  ${form === "inside" ? `provisioner "file" {\n${upload}\n}` : ""}
}
${form === "named" ? `provisioner "file" "upload" {\nresource = terraform_data.host\n${upload}\n}` : ""}`;
  return { "main.tf": text };
}

function onOneHost(prepare: (hosts: Hosts, engine: Engine, form: Form) => Promise<Trial>): Workload["contenders"] {
  return async (atEnd) => {
    const hosts = await startHosts(1);
    atEnd(hosts.stop);
    const named: Contender = {
      tool: "stemform",
      variant: "named provisioners",
      prepare: () => prepare(hosts, "stemform", "named"),
    };
    return [...everyEngine((engine) => prepare(hosts, engine, "inside")), named];
  };
}

const onHost = ({ hosts }: Hosts, name: string): string => join(hosts[0]?.home ?? "", name);

function site(edited: boolean): Workload["contenders"] {
  return onOneHost(async (hosts, engine, form) => {
    const project = await new Project({ ...SITE, ...configuration(hosts, form, "site", ".") }).init(engine);
    const apply = (...flags: string[]) => project.run(engine, "apply", "-auto-approve", ...flags);
    return async () => {
      rmSync(onHost(hosts, "site"), { recursive: true, force: true });
      project.forgetState();
      if (edited) {
        await apply();
        writeFileSync(join(project.dir, "site/part-7/page-7.html"), `<p>Edited at ${Date.now()}</p>\n`);
      }
      const run = await apply(...(edited && form === "inside" ? ["-replace=terraform_data.host"] : []));
      execFileSync("diff", ["-r", join(project.dir, "site"), onHost(hosts, "site")]);
      return run;
    };
  });
}

export const UPLOAD_WORKLOADS: Workload[] = [
  {
    name: "upload-folder",
    title: "Upload 1,000 files of 1 KB",
    needs: ["sshd"],
    runsPerRound: 3,
    contenders: site(false),
  },
  { name: "upload-edit", title: "The same after one edit", needs: ["sshd"], runsPerRound: 3, contenders: site(true) },
  {
    name: "upload-large",
    title: "Upload one file of 3 GiB",
    needs: ["sshd"],
    contenders: onOneHost(async (hosts, engine, form) => {
      const project = await new Project({ image: "", ...configuration(hosts, form, "image", "image") }).init(engine);
      // The source is sparse, so only the host's copy takes room, and only during the run.
      truncateSync(join(project.dir, "image"), LARGE_BYTES);
      return async () => {
        project.forgetState();
        try {
          const run = await project.run(engine, "apply", "-auto-approve");
          assert.equal(statSync(onHost(hosts, "image")).size, LARGE_BYTES);
          return run;
        } finally {
          rmSync(onHost(hosts, "image"), { force: true });
        }
      };
    }),
  },
];
