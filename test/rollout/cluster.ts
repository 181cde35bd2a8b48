import { project } from "../rig/project.ts";

export interface Shape {
  /** The inside of the named provisioner's rollout block. */
  rollout?: string;
  /** The inside of the machines' lifecycle block. */
  lifecycle?: string;
  /** More arguments for the named provisioner. */
  service?: string;
  /** More blocks. */
  extra?: string;
}

export const GATED = "batch = 1\n gate = verify.healthy";

/**
 * Machines with a service on each. The service is up while the file up-N holds anything but "bad". Every command
 * notes itself in the file "log".
 */
export function clusterFiles({ rollout, lifecycle = "", service = "", extra = "" }: Shape) {
  return {
    "main.tf": `
      variable "nodes"   { default = 3 }
      variable "image"   { default = "a" }
      variable "size"    { default = "small" }
      variable "release" { default = "1" }

      resource "terraform_data" "node" {
        count            = var.nodes
        input            = { ip = "10.0.0.\${count.index}", size = var.size }
        triggers_replace = var.image
        lifecycle {
          ${lifecycle}
        }
      }

      provisioner "local-exec" "service" {
        resource = terraform_data.node
        command  = "echo start \${count.index} >> log; echo \${var.release} > up-\${count.index}"
        destroy {
          command = "echo stop \${count.index} >> log; rm -f up-\${count.index}"
        }
        ${service}
        ${rollout === undefined ? "" : `rollout {\n${rollout}\n}`}
      }

      verify "healthy" {
        resource = terraform_data.node
        command  = "echo check \${count.index} >> log; grep -qv bad up-\${count.index}"
        timeout  = "0s"
      }
      ${extra}`,
  };
}

export async function cluster(shape: Shape) {
  const created = await project(clusterFiles(shape));
  /** The lines logged since the last call. */
  const drain = () => {
    const lines = created.exists("log") ? created.read("log").trim().split("\n") : [];
    created.write({ log: null });
    return lines;
  };
  return Object.assign(created, { drain, changes: () => drain().filter((line) => !line.startsWith("check")) });
}
