# One machine for each address, under its ZooKeeper server number.
module "machine" {
  source   = "./modules/machine"
  for_each = { for index, address in var.addresses : index + 1 => address }

  address = each.value
  image   = var.image
  ssh     = var.ssh
}

module "cluster" {
  source = "./modules/cluster"

  hosts    = { for number, machine in module.machine : number => machine.host }
  ssh      = var.ssh
  ports    = var.ports
  settings = var.settings
  patience = var.patience
}

output "greeting" {
  description = "Written on the first node, and read from the second."
  value       = module.cluster.greeting
}

output "connect_string" {
  value = module.cluster.connect_string
}
