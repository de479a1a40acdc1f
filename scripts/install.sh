# Sourced by the other scripts, from the root of the clone. Each function does nothing when its work is done.

# uv compiles nothing, so without a bytecode cache every start and command would compile Django again.
unset PYTHONDONTWRITEBYTECODE

# Installs the server, the SDK and one dependency group into .venv, at the versions in requirements.txt.
install_python() {
    wanted=$({ pwd; cat pyproject.toml sdk/pyproject.toml requirements.txt; } | cksum)
    if [ -x .venv/bin/python ] && [ "$(cat ".venv/installed-$1" 2>/dev/null)" = "$wanted" ]; then return; fi
    echo "Installing Python packages into .venv" >&2
    find_uv
    .venv/bin/python -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null ||
        "$uv" venv --quiet --clear --python ">=3.15" .venv
    "$uv" pip install --quiet --python .venv --constraints requirements.txt --editable . --editable sdk --group "$1"
    echo "$wanted" > ".venv/installed-$1"
}

find_uv() {
    uv=uv
    # An older uv can't install dependency groups.
    if uv pip install --help 2>/dev/null | grep -q -e --group; then return; fi
    uv=$PWD/.tools/bin/uv
    [ -x "$uv" ] ||
        { python3 -m venv .tools && .tools/bin/pip install --quiet --disable-pip-version-check uv; } ||
        { rm -rf .tools && python3 -m pip install --quiet --disable-pip-version-check --target .tools uv; } ||
        { echo "Could not install uv. Check the network, and that python3 has venv or pip." >&2; exit 1; }
}

# Builds the web app if its source has changed, and puts .venv and a suitable Node on PATH.
install_frontend() {
    node_dir=$(.venv/bin/python scripts/build_frontend.py)
    export PATH="$PWD/.venv/bin:$node_dir:$PATH"
}

# The tests fetch their other programs from conda-forge, which doesn't have these two.
install_test_programs() {
    export PATH="$PATH:/usr/sbin"
    command -v pgbouncer >/dev/null || install_system_package pgbouncer ||
        echo "Could not install PgBouncer, so its test will fail." >&2
    command -v chromium >/dev/null ||
        { grep -qs '^ID=debian' /etc/os-release && install_system_package chromium; } ||
        .venv/bin/playwright install --only-shell chromium
}

install_system_package() {
    echo "Installing $1" >&2
    if command -v brew >/dev/null; then brew install "$1"; return; fi
    apt="env DEBIAN_FRONTEND=noninteractive apt-get -qq"
    [ "$(id -u)" = 0 ] || apt="sudo $apt"
    $apt update && $apt install --yes --no-install-recommends "$1" >/dev/null
}
