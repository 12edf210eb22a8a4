#!/bin/sh
set -eu
apt-get update
apt-get install -y python3-venv
python3 -m venv /opt/lowdim
/opt/lowdim/bin/pip install /autograder/source/lowdim-*.whl
useradd --user-group student
# Stops the build if a question is unfair, and compiles the kernels that the references need.
/opt/lowdim/bin/lowdim grade /autograder/source/assignment.toml --dry-run
