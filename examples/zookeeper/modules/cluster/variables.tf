variable "hosts" {
  description = "The machines, by ZooKeeper server number. A new id means a new machine, which is set up afresh."
  type        = map(object({ id = string, address = string }))
}

variable "ssh" {
  description = "How to log in."
  type        = object({ user = string, port = number, key_file = string })
}

variable "ports" {
  type = object({ client = number, peer = number, election = number })
}

variable "settings" {
  description = "More lines for zoo.cfg."
  type        = map(string)
}

variable "patience" {
  description = "How long a node has to join the quorum."
  type        = string
}
