# Sourced by the other scripts. Everything that they make stays in .venv*/ and build/.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
unset PYTHONPATH
unset PYTHONDONTWRITEBYTECODE # or each process that a test starts would compile pandas afresh
export PIP_DISABLE_PIP_VERSION_CHECK=1

# Makes the named environment if it is missing, and puts it first on the PATH.
enter() {
  venv=$root/$1
  build=$root/build/${1#.}
  if [ ! -x "$venv/bin/pip" ]; then
    local python=${PYTHON:-python3}
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
      { echo "leapwise needs Python 3.11 or later: set PYTHON to one" >&2; exit 1; }
    "$python" -m venv "$venv"
  fi
  export PATH=$venv/bin:$PATH
  add 'pip>=25.1' # for dependency groups
}

# .ci/run installs everything once, and then says so to the scripts that it calls.
is_complete() { [ "${LEAPWISE_COMPLETE_VENV:-}" = "$venv" ]; }

add() { is_complete || (cd "$root" && python -m pip install --quiet --no-compile "$@" >&2); }

# Builds and installs the clone. The build folder is kept, so only what changed is compiled again.
install_clone() {
  is_complete && return
  echo "Building leapwise in $venv; the first time takes a few minutes." >&2
  add --group build
  add --no-build-isolation --config-settings build-dir="$build" "$@"
}

apt_install() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -qq --no-install-recommends "$@" >&2
}

use_ccache() {
  command -v ccache >/dev/null || apt_install ccache
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  export CXX=${CXX:-c++} # or each Python would name the compiler in its own way
}

# Installs from conda-forge into a folder, unless it exists: conda_add FOLDER PACKAGE...
# CONDA_SUBDIR may name another platform.
conda_add() {
  [ -d "$1" ] && return
  local conda
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    { echo "This needs micromamba, mamba or conda: install one of them" >&2; exit 1; }
  "$conda" create --quiet --yes --prefix "$1" --override-channels -c conda-forge "${@:2}"
}

# Prints the requirements of the build, the package and its extras, one a line.
requirements() {
  python - "$root/pyproject.toml" <<'PYTHON'
import sys, tomllib

with open(sys.argv[1], "rb") as file:
    settings = tomllib.load(file)
project = settings["project"]
extras = project["optional-dependencies"].values()
for names in settings["build-system"]["requires"], project["dependencies"], *extras:
    print(*(name for name in names if ">=" in name), sep="\n")
PYTHON
}
