terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = "~> 3.0" }
  }
}

module "bastion" {
  source = "./modules/machine"

  address = var.bastion_address
  ssh     = var.ssh
}

module "control" {
  source = "./modules/machine"

  address = var.control_address
  bastion = module.bastion.host.address
  image   = var.image
  ssh     = var.ssh
}

module "control_plane" {
  source = "./modules/control-plane"

  host = module.control.host
}

# The API listens on a private address, so the provider reaches it through the bastion.
ephemeral "stemform_tunnel" "api" {
  on          = module.bastion.host
  remote_host = module.control.host.address
  remote_port = module.control_plane.port
}

provider "kubernetes" {
  host                   = "https://${ephemeral.stemform_tunnel.api.address}"
  tls_server_name        = "kubernetes"
  cluster_ca_certificate = module.control_plane.credentials.certificate
  token                  = module.control_plane.credentials.token
}
