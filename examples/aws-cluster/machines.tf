terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.0"
    }
  }
}

provider "aws" {
  region = var.region
}

resource "aws_vpc" "cluster" {
  cidr_block = var.network
}

resource "aws_subnet" "nodes" {
  vpc_id     = aws_vpc.cluster.id
  cidr_block = cidrsubnet(var.network, 8, 0)
}

resource "aws_security_group" "nodes" {
  name_prefix = "cluster-"
  vpc_id      = aws_vpc.cluster.id

  ingress {
    description = "SSH"
    protocol    = "tcp"
    from_port   = var.ssh.port
    to_port     = var.ssh.port
    cidr_blocks = [var.ssh.from]
  }
}

resource "aws_key_pair" "admin" {
  key_name_prefix = "cluster-"
  public_key      = file(pathexpand("${var.ssh.key_file}.pub"))
}

resource "aws_instance" "leader" {
  ami                    = var.ami
  instance_type          = "t3.micro"
  subnet_id              = aws_subnet.nodes.id
  vpc_security_group_ids = [aws_security_group.nodes.id]
  key_name               = aws_key_pair.admin.key_name
  tags                   = { Name = "leader" }

  connection {
    host         = self.private_ip
    port         = var.ssh.port
    user         = var.ssh.user
    private_key  = file(pathexpand(var.ssh.key_file))
    bastion_host = var.ssh.bastion_host
  }
}

resource "aws_instance" "worker" {
  count                  = var.workers
  ami                    = var.ami
  instance_type          = "t3.micro"
  subnet_id              = aws_subnet.nodes.id
  vpc_security_group_ids = [aws_security_group.nodes.id]
  key_name               = aws_key_pair.admin.key_name
  tags                   = { Name = "worker-${count.index}" }

  connection {
    host         = self.private_ip
    port         = var.ssh.port
    user         = var.ssh.user
    private_key  = file(pathexpand(var.ssh.key_file))
    bastion_host = var.ssh.bastion_host
  }
}
