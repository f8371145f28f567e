#!/bin/sh
# Usage: after-install.sh LIBDIR
#
# Run by `meson install`. The loader finds a bare LD_PRELOAD=libvisshim.so only through its cache.
set -eu
[ -z "${DESTDIR-}" ] || exit 0
PATH=$PATH:/usr/bin:/bin:/usr/sbin:/sbin

# An installation into a private folder is no reason to rewrite the system's cache.
case $1 in
/usr/* | /lib*) ldconfig 2>/dev/null || true ;;
esac
if [ -n "$(env LD_PRELOAD=libvisshim.so true 2>&1)" ]; then
    echo "The loader does not find libvisshim.so by that name alone. Use visshim run, or"
    echo "LD_PRELOAD=$1/libvisshim.so"
fi
