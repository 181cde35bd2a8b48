# These stand for machines with fixed addresses.
resource "terraform_data" "node" {
  count            = length(var.addresses)
  input            = var.addresses[count.index]
  triggers_replace = [var.image, var.addresses[count.index]]

  connection {
    host        = self.input
    user        = var.ssh.user
    port        = var.ssh.port
    private_key = var.ssh.key_file == null ? null : file(pathexpand(var.ssh.key_file))
  }
}

provisioner "remote-exec" "server" {
  resource = terraform_data.node

  file {
    destination = "zookeeper/zoo.cfg"
    content = templatefile("${path.module}/zoo.cfg.tftpl", {
      address  = self.input
      peers    = terraform_data.node[*].input
      ports    = var.ports
      settings = var.settings
    })
  }

  file {
    destination = "zookeeper/data/myid"
    content     = "${count.index + 1}\n"
  }

  file {
    destination = "zookeeper/control"
    source      = "${path.module}/control.sh"
    mode        = "0755"
  }

  inline = ["zookeeper/control stop", "zookeeper/control start"]

  destroy {
    inline = ["zookeeper/control stop", "rm -r zookeeper"]
  }

  # A quorum cannot form one node at a time, so the first start is all at once. Every later change is paced.
  rollout {
    batch    = 1
    gate     = verify.in_quorum
    pace_new = false
  }
}

verify "in_quorum" {
  resource = terraform_data.node
  inline   = ["zookeeper/control status | grep -E 'Mode: (leader|follower)'"]
  timeout  = var.patience
  interval = "500ms"
}

provisioner "remote-exec" "write" {
  resource   = terraform_data.node[0]
  depends_on = [verify.in_quorum]
  inline     = ["zookeeper/control client set /greeting hello 2> /dev/null || zookeeper/control client create /greeting hello"]
}

provisioner "remote-exec" "read" {
  resource = terraform_data.node[1]
  triggers = provisioner.write.id
  retries  = 3
  inline = [
    "zookeeper/control client get /greeting > zookeeper/answer",
    "tail -n 1 zookeeper/answer > $STEMFORM_OUTPUT/greeting",
  ]
}

output "greeting" {
  description = "Written on the first node, and read from the second."
  value       = provisioner.read.output.greeting
}

output "connect_string" {
  value = join(",", [for address in var.addresses : "${address}:${var.ports.client}"])
}
