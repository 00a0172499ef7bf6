#!/usr/bin/env bash
# Runs the tests with the lowest version of each dependency that pyproject.toml allows. Arguments go to pytest.
# LOWEST may name a folder in which to keep the environment. If $PYTHON has one of these versions, it is reused, which
# for torch saves a download of several GB.
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ -z ${LOWEST:-} ]]; then
    LOWEST=$(mktemp -d)
    trap 'rm -rf "$LOWEST"' EXIT
fi
export NUMBA_CACHE_DIR="$LOWEST/numba"  # Two versions of numba would overwrite each other's files.

"${PYTHON:-python3}" -m venv --system-site-packages "$LOWEST"
"$LOWEST/bin/python" - > "$LOWEST/lowest.txt" <<'END'
import pathlib, re, tomllib

project = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["cluster"]:
    print("==".join(re.match(r"([\w.-]+)[>=]=([\d.]+)", requirement).groups()))
END
"$LOWEST/bin/python" -m pip install --quiet --constraint "$LOWEST/lowest.txt" --editable ".[cluster]" hatchling ipykernel nbclient pytest pytest-xdist
"$LOWEST/bin/python" -m pytest "$@"
