// The configuration that is killed, and the changes that it goes through. Every command logs its start and its end.

/** A line is "begin|end STEP OBJECT ADDRESS STATUS", where STATUS says whether the object existed at that moment. */
function logged(step: string, address: string, work = "sleep 0.03") {
  const line = (edge: string) => `echo ${edge} ${step} \${self.id} '${address}' $status >> log`;
  const status = "status=gone; if test -e .fake/objects/${self.id}; then status=there; fi";
  return JSON.stringify(`${status}; ${line("begin")}; ${work}; ${line("end")}`);
}

/** How many nested provisioners take an instance to ready. */
export const NESTED = { node: 3, front: 2 };

function nested(name: keyof typeof NESTED, address: string) {
  const block = (index: number) => `provisioner "local-exec" { command = ${logged(`nested${index}`, address)} }`;
  return Array.from({ length: NESTED[name] }, (_, index) => block(index)).join("\n");
}

const RESTART = "rm -f up/${self.id}; sleep 0.02; touch up/${self.id}; echo ${var.release} > $STEMFORM_OUTPUT/release";

export const CLUSTER = {
  "up/.keep": "",
  log: "",
  "main.tf": `
    variable "nodes" {}
    variable "image" {}
    variable "release" {}
    variable "front" {}

    resource "fake_thing" "node" {
      count   = var.nodes
      name    = "node\${count.index}"
      trigger = var.image
      ${nested("node", "fake_thing.node[${count.index}]")}
      provisioner "local-exec" {
        when    = destroy
        command = ${logged("farewell", "fake_thing.node[${count.index}]")}
      }
    }

    resource "fake_thing" "front" {
      name    = "front"
      trigger = var.front
      lifecycle { create_before_destroy = true }
      ${nested("front", "fake_thing.front")}
    }

    provisioner "local-exec" "announce" {
      resource = fake_thing.front
      command  = ${logged("announce", "provisioner.announce")}
      destroy { command = ${logged("undo-announce", "provisioner.announce")} }
    }

    provisioner "remote-exec" "install" {
      resource = fake_thing.node
      connection { type = "local" }
      inline = [${logged("install", "provisioner.install[${count.index}]")}]
      destroy { inline = [${logged("undo-install", "provisioner.install[${count.index}]")}] }
    }

    provisioner "local-exec" "restart" {
      resource   = fake_thing.node
      depends_on = [provisioner.install[count.index]]
      command    = ${logged("restart${var.release}", "provisioner.restart[${count.index}]", RESTART)}
      rollout {
        batch    = 1
        gate     = verify.up
        pace_new = false
      }
    }

    verify "up" {
      resource = fake_thing.node
      command  = "test -e up/\${self.id}"
      timeout  = "20s"
    }`,
};

export interface Stage {
  name: string;
  nodes: number;
  image: number;
  release: number;
  front: number;
  /** About how many steps start or end in it, which spreads the kills over its length. */
  events: number;
  /** How often it is killed in a short run. */
  kills: number;
}

export const STAGES: Stage[] = [
  { name: "create", nodes: 3, image: 1, release: 1, front: 1, events: 46, kills: 3 },
  { name: "rollout", nodes: 3, image: 1, release: 2, front: 1, events: 10, kills: 2 },
  { name: "create before destroy", nodes: 3, image: 1, release: 2, front: 2, events: 14, kills: 2 },
  { name: "replace", nodes: 2, image: 2, release: 2, front: 2, events: 52, kills: 3 },
  { name: "destroy", nodes: 2, image: 2, release: 2, front: 2, events: 15, kills: 2 },
];
