variable "nodes" {
  description = "The machines, by member name. Each brings its connection."
  type        = map(object({ id = string, address = string }))

  validation {
    condition     = length(var.nodes) >= 3
    error_message = "With fewer than three members, the cluster loses its quorum whenever one changes."
  }
}

variable "release" {
  description = "A folder under /opt/etcd."
  type        = string
}

variable "patience" {
  description = "How long a member has to become healthy."
  type        = string
}
