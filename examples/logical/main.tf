terraform {
  required_providers {
    logical = { source = "terraform.local/stemform/logical" }
  }
}

# The login stands here, so it never reaches the state.
provider "logical" {
  user        = var.ssh.user
  port        = var.ssh.port
  private_key = var.ssh.key_file == null ? null : file(pathexpand(var.ssh.key_file))
}

# These stand for machines. With a cloud they would be aws_instance or the like.
resource "terraform_data" "machine" {
  for_each         = merge(var.workers, { master = var.master })
  input            = { address = each.value }
  triggers_replace = each.value
}

# Runs again on every host when prepare.sh is edited here, and on one host when an uploaded file is edited there.
resource "logical_mutate" "prepare" {
  for_each   = terraform_data.machine
  host       = each.value.input.address
  machine_id = each.value.id
  script     = "${path.module}/prepare.sh"

  file {
    source      = "${path.module}/service.sh"
    destination = "cluster/service.sh"
    mode        = "0755"
  }

  file {
    content     = "${each.key}\n"
    destination = "cluster/name"
  }

  destroy {
    inline = ["rm -r cluster"]
  }
}

# Each file that a mutation leaves in $STEMFORM_OUTPUT becomes an entry of its output.
resource "logical_mutate" "master" {
  host       = terraform_data.machine["master"].input.address
  machine_id = terraform_data.machine["master"].id
  triggers   = logical_mutate.prepare["master"].id
  sensitive  = true
  inline     = ["cluster/service.sh init", "cluster/service.sh start", "cp cluster/data/token $STEMFORM_OUTPUT/"]

  destroy {
    inline = ["cluster/service.sh stop"]
  }
}

resource "logical_mutate" "worker" {
  for_each    = var.workers
  host        = terraform_data.machine[each.key].input.address
  machine_id  = terraform_data.machine[each.key].id
  triggers    = logical_mutate.prepare[each.key].id
  environment = { TOKEN = logical_mutate.master.sensitive_output.token }
  inline      = ["cluster/service.sh join", "cluster/service.sh start"]

  destroy {
    inline = ["cluster/service.sh stop"]
  }
}

# A barrier: one name for "every member is set up".
resource "logical_noop" "cluster" {
  triggers = [logical_mutate.master.id, [for worker in logical_mutate.worker : worker.id]]
}

# Runs in every plan or, when something behind the barrier changes, in the apply that changes it.
data "logical_verify" "services" {
  depends_on = [logical_noop.cluster]
  enabled    = var.verify
  hosts      = [for machine in terraform_data.machine : machine.input.address]
  inline     = ["cluster/service.sh status"]
  timeout    = var.verify_timeout
  interval   = "500ms"
}

output "members" {
  depends_on = [data.logical_verify.services]
  value      = keys(terraform_data.machine)
}
