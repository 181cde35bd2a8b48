terraform {
  required_providers {
    restapi = { source = "mastercard/restapi" }
  }
}

provider "restapi" {
  uri                  = var.cloud
  write_returns_object = true
}

module "machine" {
  source   = "./modules/machine"
  for_each = var.members

  name  = each.key
  image = var.image
  ssh   = var.ssh
}

module "cluster" {
  source = "./modules/cluster"

  nodes    = { for name, machine in module.machine : name => machine.host }
  release  = var.release
  patience = var.patience
}

output "endpoints" {
  value = module.cluster.endpoints
}

output "client" {
  value     = module.cluster.client
  sensitive = true
}

output "runs" {
  value = module.cluster.runs
}
