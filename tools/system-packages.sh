#!/usr/bin/env bash
# Installs the Debian packages that are missing for one of: analyser, build, test, more, fuzz.
set -euo pipefail

analyser=(gcc libc6-dev cmake zlib1g-dev)
build=(g++ zlib1g-dev)
fuzz=(clang libclang-rt-dev)
test=(
    git time pkg-config libcmocka-dev libflatbuffers-dev flatbuffers-compiler man-db chromium
    clang gdb-multiarch gcc-arm-none-eabi libnewlib-arm-none-eabi libstdc++-arm-none-eabi-newlib qemu-system-arm
    valgrind
)
# Only this list adds foreign architectures to the system.
more=(
    qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
    libcmocka-dev:arm64 libcmocka-dev:armhf g++-aarch64-linux-gnu zlib1g-dev:arm64 libstdc++6:arm64
    gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev wine wine64 llvm
)
python3 -c 'import ensurepip' 2>/dev/null || build+=(python3-venv)
command -v npx >/dev/null || test+=(npm)
command -v javac >/dev/null || test+=(default-jdk-headless)
command -v mvn >/dev/null || test+=(maven)

wanted="$1[@]"
if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. If the build fails, install the equivalents of: ${!wanted}" >&2
    exit 0
fi

# Each package is listed with its architecture, and also without if that is this machine's.
installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}:${Architecture}\n' |
    sed -nE "s/^installed //; T; p; s/:(all|$(dpkg --print-architecture))\$//p")
missing=()
for package in "${!wanted}"; do
    grep -qxF "$package" <<<"$installed" || missing+=("$package")
done
((${#missing[@]})) || exit 0

echo "Installing ${missing[*]}" >&2
as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
for package in "${missing[@]}"; do
    [[ $package != *:* ]] || "${as_root[@]}" dpkg --add-architecture "${package#*:}"
done
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
