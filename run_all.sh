#!/usr/bin/env bash
# Prepares the environment, then hands over to the `islands` command. Try ./run_all.sh --help.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

stop() { echo "run_all.sh: $1" >&2; exit 1; }

is_supported() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null; }

find_python() {  # $PYTHON if it is set; or else the one in .venv, or the first supported one on the path
  # The version in .python-version goes first: POT has no wheel for a later one, where pip must compile it.
  local candidates=("$here/.venv/bin/python" "python$(cat "$here/.python-version")" python3 python)
  [[ -z "${PYTHON:-}" ]] || candidates=("$PYTHON")
  for candidate in "${candidates[@]}"; do
    if is_supported "$candidate"; then echo "$candidate"; return; fi
  done
  local tried=${PYTHON:-python3}
  stop "Python 3.14 or later is needed, and $tried is $("$tried" --version 2>/dev/null || echo "not one"). Set PYTHON to the path of one."
}

if [[ -n "${CONDA_PREFIX:-}" && ( -n "${ISLANDS_CONDA:-}" || "${CONDA_PREFIX##*/}" == islands ) ]]; then
  python="$CONDA_PREFIX/bin/python"  # made from environment.yml, and used as it is
else
  python="$here/.venv/bin/python"
  wanted=$(cat "$here/requirements.txt" "$here/pyproject.toml" | cksum; echo "$here")
  if [[ ! -x "$python" || "$(cat "$here/.venv/installed" 2>/dev/null)" != "$wanted" ]]; then
    [[ "$(uname -sm)" != "Darwin x86_64" ]] || stop "the pinned packages are not built for Macs with Intel processors."
    base=$(find_python)
    echo "Setting up .venv from requirements.txt. This takes a few minutes, once."
    if [[ "$("$python" --version 2>/dev/null)" != "$("$base" --version)" ]]; then
      "$base" -c 'import ensurepip' 2>/dev/null || stop "$base cannot make a venv; on Debian, install python3-venv."
      "$base" -m venv --clear "$here/.venv"
    fi
    "$python" -m pip --version >/dev/null 2>&1 || "$python" -m ensurepip >/dev/null  # the last setup was cut short
    "$python" -m pip install --quiet --requirement "$here/requirements.txt"
    "$python" -m pip install --quiet --no-deps --editable "$here"
    echo "$wanted" > "$here/.venv/installed"
  fi
fi

PYTHONPATH="$here${PYTHONPATH:+:$PYTHONPATH}" exec "$python" -m islands "$@"
