#!/bin/sh
# Install the programs that foldwise is timed against into one folder:
#
#     sh benchmarks/install_peers.sh DIR
#     python -m benchmarks.speed --peers DIR
#
# adelie needs NumPy 1 and celer needs scikit-learn below 1.7, so those two live apart from the rest.
set -eu
peers=${1:?Give the folder to install into}

python_peers() {
    environment=$peers/$1
    shift
    "${PYTHON:-python3}" -m venv "$environment"
    "$environment/bin/pip" install --quiet "$@"
}

mkdir -p "$peers"
python_peers current glmstar glum scikit-learn
python_peers pinned adelie celer 'numpy<2' 'scikit-learn<1.7'

if [ -x "$peers/r/bin/Rscript" ]; then
    echo "R is already in $peers/r."
elif command -v micromamba >/dev/null; then
    micromamba create --yes --prefix "$peers/r" --channel conda-forge \
        r-glmnet=5.0 r-jsonlite r-statmod r-domc
else
    echo "R was left out: it needs micromamba." >&2
fi
