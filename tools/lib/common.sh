# shellcheck shell=bash
# shellcheck disable=SC2034 # The scripts that source this use its variables.
# What the scripts in tools/ and .ci/ share. Sourcing it enters the top of the checkout.

build=$(realpath -m "${VISSHIM_BUILD:-$(dirname "${BASH_SOURCE[0]}")/../../build}")
cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit

# Debian's, which is the one that sees Debian's pytest.
python=/usr/bin/python3

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 2
}

# The comment at the top of the running script.
print_help() {
    sed -n '2,/^[^#]/s/^# \?//p' "$1"
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    printf '%s\n' "$output" >&2
    return 1
}

# install_packages LIST...: installs what is missing of tools/lib/packages-LIST.txt.
install_packages() {
    local list package wanted=() missing=() as_root=()
    for list; do
        mapfile -t -O "${#wanted[@]}" wanted < <(grep '^[^#]' "tools/lib/packages-$list.txt")
    done
    if ! command -v apt-get >/dev/null; then
        say "this is not Debian; going on as if it had the equivalents of: ${wanted[*]}"
        return
    fi
    for package in "${wanted[@]}"; do
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *ii* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "ask root to run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "installing ${missing[*]}"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=120)
    quietly "${apt[@]}" update || say "going on with the package lists as they are"
    quietly "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" ||
        die "could not install ${missing[*]}"
}

# configure DIRECTORY [MESON OPTION...]: sets up a build with the tests, or updates its options.
configure() {
    local verb=setup
    [[ ! -e $1/build.ninja ]] || verb=configure
    quietly meson "$verb" -Dtests=true "$@"
}

# compile DIRECTORY [TARGET...]
compile() {
    say "building in ${1#"$PWD"/}"
    quietly ninja --quiet -k 0 -C "$@"
}
