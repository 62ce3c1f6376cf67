#!/bin/sh
# See that the system libraries of the bpy wheel are there: X11 to import it, EGL and Mesa to render.
set -eu
[ "$(uname)" = Linux ] || exit 0

libraries="libX11.so.6 libXext.so.6 libXrender.so.1 libXfixes.so.3 libXi.so.6 libxkbcommon.so.0
    libSM.so.6 libICE.so.6 libGL.so.1 libEGL.so.1"
packages="libx11-6 libxext6 libxrender1 libxfixes3 libxi6 libxkbcommon0 libsm6 libice6"
packages="$packages libgl1 libegl1 libegl-mesa0 libgl1-mesa-dri"

present=$(PATH="$PATH:/sbin:/usr/sbin" ldconfig -p)
missing=""
for library in $libraries; do
    case "$present" in
        *"$library "*) ;;
        *) missing="$missing $library" ;;
    esac
done
[ -n "$missing" ] || exit 0

echo "Blender's bpy wheel needs these system libraries:$missing" >&2
if ! command -v apt-get >/dev/null; then
    echo "Install them and Mesa with your package manager, then run this again." >&2
    exit 1
fi
if [ "$(id -u)" != 0 ]; then
    echo "Install them, then run this again:" >&2
    echo "    sudo apt-get update && sudo apt-get install $packages" >&2
    exit 1
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages
