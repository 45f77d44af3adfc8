#!/bin/sh
# Installs the fitgrade wheel beside this file into the Python that is named, with the library
# versions of the machine that wrote it where they can be had. Written by fitgrade.
set -eu
python=${1:-python3}
here=$(dirname "$0")

libraries() {
  "$python" -m pip install --quiet --no-cache-dir --prefer-binary \
    --requirement "$here/requirements.txt" "$@"
}

if ! libraries --constraint "$here/versions.txt"; then
  echo "Some of the instructor's library versions cannot be had. Keeping the numerical ones." >&2
  if ! libraries --constraint "$here/numerical-versions.txt"; then
    echo "Nor can those. Taking the newest versions." >&2
    libraries
  fi
fi
# By path, never by name: a package of that name in a registry is not this one.
"$python" -m pip install --quiet --no-index --no-deps --ignore-installed "$here"/fitgrade-*.whl
