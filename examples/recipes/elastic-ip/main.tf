terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "ami" { type = string }
variable "subnet_id" { type = string }
variable "key_name" { default = null }
variable "key_file" { default = "~/.ssh/id_ed25519" }
variable "user" { default = "admin" }
variable "port" { default = 22 }

resource "aws_instance" "web" {
  ami           = var.ami
  instance_type = "t3.micro"
  subnet_id     = var.subnet_id
  key_name      = var.key_name

  connection {
    host        = self.private_ip
    port        = var.port
    user        = var.user
    private_key = file(pathexpand(var.key_file))
  }
}

resource "aws_eip" "web" {
  domain   = "vpc"
  instance = aws_instance.web.id
}

provisioner "file" "address" {
  resource    = aws_instance.web
  content     = "${aws_eip.web.public_ip}\n"
  destination = "~/public-ip"
}

output "public_ip" { value = aws_eip.web.public_ip }
output "private_ip" { value = aws_instance.web.private_ip }
