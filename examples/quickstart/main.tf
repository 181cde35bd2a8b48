locals {
  connection_type = length(var.hosts) == 0 ? "local" : "ssh"
  hosts           = coalescelist(var.hosts, ["127.0.0.1"])
  private_key     = var.ssh.key_file == null ? null : file(pathexpand(var.ssh.key_file))
}

# These two stand for machines. With a cloud they would be aws_instance or the like, and nothing below would change.
resource "terraform_data" "leader" {
  input            = { host = local.hosts[0], folder = "quickstart-leader" }
  triggers_replace = local.hosts[0]

  connection {
    type        = local.connection_type
    host        = self.input.host
    user        = var.ssh.user
    port        = var.ssh.port
    private_key = local.private_key
  }
}

resource "terraform_data" "follower" {
  count            = var.followers
  input            = { host = element(local.hosts, count.index + 1), folder = "quickstart-follower-${count.index}" }
  triggers_replace = element(local.hosts, count.index + 1)

  connection {
    type        = local.connection_type
    host        = self.input.host
    user        = var.ssh.user
    port        = var.ssh.port
    private_key = local.private_key
  }
}

# Each file that a run leaves in $STEMFORM_OUTPUT becomes an entry of its "output".
provisioner "remote-exec" "lead" {
  resource = terraform_data.leader

  file {
    source      = "${path.module}/service.mjs"
    destination = "${self.input.folder}/service.mjs"
  }

  file {
    content     = jsonencode({ name = "leader", address = self.input.host })
    destination = "${self.input.folder}/settings.json"
  }

  inline = ["cd ${self.input.folder}", "node service.mjs start", "cp url $STEMFORM_OUTPUT/"]

  destroy {
    inline = ["(cd ${self.input.folder} && node service.mjs stop)", "rm -r ${self.input.folder}"]
  }
}

provisioner "remote-exec" "token" {
  resource  = terraform_data.leader
  triggers  = provisioner.lead.id
  sensitive = true
  inline    = ["cp ${self.input.folder}/token $STEMFORM_OUTPUT/"]
}

# One run for each follower. A new follower gets its own, and the others are left alone.
provisioner "remote-exec" "join" {
  resource = terraform_data.follower

  file {
    source      = "${path.module}/service.mjs"
    destination = "${self.input.folder}/service.mjs"
  }

  file {
    destination = "${self.input.folder}/settings.json"
    content = jsonencode({
      name    = "follower-${count.index}"
      address = self.input.host
      leader  = provisioner.lead.output.url
    })
  }

  file {
    content     = provisioner.token.output.token
    destination = "${self.input.folder}/token"
    mode        = "0600"
  }

  inline = ["cd ${self.input.folder}", "node service.mjs start", "cp url $STEMFORM_OUTPUT/"]

  destroy {
    inline = ["(cd ${self.input.folder} && node service.mjs stop)", "rm -r ${self.input.folder}"]
  }
}

# Checks run on every apply, also one that changes nothing.
verify "in_sync" {
  resource = terraform_data.follower
  timeout  = "30s"
  interval = "200ms"

  http {
    url = "${provisioner.join[count.index].output.url}/health"
  }
}

verify "members" {
  depends_on = [verify.in_sync]
  timeout    = "30s"
  interval   = "200ms"

  http {
    url          = "${provisioner.lead.output.url}/members"
    body_matches = "^\\[(\"follower-\\d+\",?){${var.followers}}\\]$"
  }
}

output "leader" {
  value = provisioner.lead.output.url
}

output "followers" {
  value = provisioner.join[*].output.url
}
