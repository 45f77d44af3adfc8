#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. Its own harness needs the system's
# python3, so that stays as it is, and the instructor's version goes into a folder of its own.
set -euo pipefail
umask 022 # submissions run as other users, who must be able to read Python
root=${AUTOGRADER_ROOT:-/autograder}
source=$root/source
python=$root/python/bin/python

# An image of your own may bring this Python with it.
if [ ! -x "$python" ]; then
  if ! python3 -m pip --version >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3-pip
  fi
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  python3 -m pip install --quiet --no-cache-dir --only-binary :all: --target "$scratch/client" \
    'py-rattler==0.30.0'
  fetch_python() {
    rm -rf "$root/python"
    PYTHONPATH=$scratch/client python3 "$source/fetch_python.py" \
      "$(cat "$source/python-version")" "$root/python" "$scratch"
  }
  fetch_python || fetch_python
fi

sh "$source/product/install.sh" "$python"
cd "$root"
AUTOGRADER_ROOT=$root "$python" -I -m fitgrade.lms.gradescope --rehearse
