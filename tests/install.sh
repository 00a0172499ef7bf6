#!/usr/bin/env bash
# Installs from a wheel, and then from a git URL, in a fresh environment outside the checkout. Each time the
# installation is made read-only, and the README's commands run. Root can write anywhere, so run it as another user.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
export XDG_CACHE_HOME="$work/cache"

"${PYTHON:-python3}" -m venv "$work/env"
pip() { "$work/env/bin/pip" --quiet "$@"; }
tspsel() { "$work/env/bin/tspsel" "$@"; }
pip wheel --no-deps --wheel-dir "$work" "$root"

for source in "$work"/*.whl "git+file://$root"; do
    pip install --constraint "$root/constraints.txt" "$source"
    chmod -R a-w "$work/env"
    cd "$(mktemp -d "$work/study.XXXX")"
    cp "$root/examples/instance.tsp" .
    tspsel select instance.tsp
    tspsel generate --count 12 --size 20-60
    tspsel label --solvers eax,lkh
    tspsel train --model mp-ge
    tspsel select instance.tsp
    chmod -R u+w "$work/env"
    pip uninstall --yes tspsel
done
echo "Both installations work."
