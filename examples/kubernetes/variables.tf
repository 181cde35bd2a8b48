variable "bastion_address" {
  description = "The one host that this machine can reach."
  type        = string
}

variable "control_address" {
  description = "The private address of a host that has etcd, kube-apiserver, openssl and curl on its PATH."
  type        = string
}

variable "ssh" {
  description = "How to log in to both. What is left out comes from your SSH agent and ~/.ssh/config."
  type = object({
    user     = optional(string)
    port     = optional(number)
    key_file = optional(string)
  })
  default = {}
}

variable "image" {
  description = "Stands for the control host's image. A change replaces the host."
  type        = string
  default     = "1"
}

variable "message" {
  description = "What the Greeting object says."
  type        = string
  default     = "Hello from one apply"
}
