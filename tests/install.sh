#!/usr/bin/env bash
# Proves the package list and each way of installing, on what is committed. It needs root, rustup and cargo-deb.
set -euo pipefail
cd "$(dirname "$0")/.."

launch/setup.sh debootstrap
cargo fetch --locked
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
debootstrap --variant=minbase bookworm "$work/build" >/dev/null
cp -a "$work/build" "$work/run"
git clone --quiet . "$work/build/roadseg"

# Runs a command in a root, with the toolchain and the fetched crates. The mounts end with the command.
inside() {
  local root=$work/$1
  mkdir -p "$root/rust" "$root/cargo/registry"
  # shellcheck disable=SC2016
  unshare --mount sh -ec '
    mount --rbind /dev "$0/dev"
    mount --rbind /proc "$0/proc"
    mount --bind -o ro "$1" "$0/rust"
    mount --bind "$2" "$0/cargo/registry"
    exec chroot "$0" env -i HOME=/root PATH=/rust/bin:/usr/sbin:/usr/bin CARGO_HOME=/cargo CARGO_NET_OFFLINE=true sh -ec "$3"
  ' "$root" "$(rustc --print sysroot)" "${CARGO_HOME:-$HOME/.cargo}/registry" "$2"
}
# shellcheck disable=SC2016
demo='cd "$(mktemp -d)" && roadseg run demo --frames 30 --masks masks --overlay demo.mp4 && test -s masks/000029.png'

inside build 'cd /roadseg && launch/demo.sh && tests/run.sh'

# The dependencies that are already built are used again.
install='cargo install --locked --target-dir /roadseg/target'
inside build "apt-get install -y -qq git >/dev/null
  $install --root /from-git --git file:///roadseg && PATH=/from-git/bin:/usr/bin && $demo"
inside build "cd /roadseg && cargo package --locked --no-verify && tar -C /opt -xf target/package/roadseg-*.crate
  $install --root /from-crate --path /opt/roadseg-* && PATH=/from-crate/bin:/usr/bin && $demo"

cp "$(command -v cargo-deb)" "$work/build/usr/bin/"
inside build 'cd /roadseg && cargo deb --locked'
cp "$work"/build/roadseg/target/debian/*.deb "$work/run/roadseg.deb"
inside run "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /roadseg.deb >/dev/null
  ls /usr/share/man/man1/roadseg.1.gz /usr/share/bash-completion/completions/roadseg /usr/lib/systemd/system/roadseg.service
  $demo && roadseg run demo --frames 3 --config /etc/roadseg.toml"
echo "Every way of installing works."
