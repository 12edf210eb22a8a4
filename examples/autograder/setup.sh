#!/bin/sh
set -eu
apt-get update
apt-get install -y python3-httpx python3-numpy
useradd --user-group student
