resource "tls_private_key" "authority" {
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_self_signed_cert" "authority" {
  private_key_pem       = tls_private_key.authority.private_key_pem
  is_ca_certificate     = true
  validity_period_hours = 10 * 365 * 24
  allowed_uses          = ["cert_signing"]

  subject {
    common_name = "etcd authority"
  }
}

locals {
  # A certificate for each member, which is made anew with its machine, and one for clients.
  holders = merge({ for name, node in var.nodes : name => [node.address, "127.0.0.1"] }, { "(client)" = [] })
}

resource "tls_private_key" "this" {
  for_each    = toset(keys(local.holders))
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_cert_request" "this" {
  for_each        = local.holders
  private_key_pem = tls_private_key.this[each.key].private_key_pem
  ip_addresses    = each.value

  subject {
    common_name = each.key
  }
}

resource "tls_locally_signed_cert" "this" {
  for_each              = tls_cert_request.this
  cert_request_pem      = each.value.cert_request_pem
  ca_private_key_pem    = tls_private_key.authority.private_key_pem
  ca_cert_pem           = tls_self_signed_cert.authority.cert_pem
  validity_period_hours = 365 * 24
  early_renewal_hours   = 60 * 24
  allowed_uses          = ["digital_signature", "server_auth", "client_auth"]
}

locals {
  client = {
    ca   = tls_self_signed_cert.authority.cert_pem
    cert = tls_locally_signed_cert.this["(client)"].cert_pem
    key  = tls_private_key.this["(client)"].private_key_pem
  }
}
