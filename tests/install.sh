#!/usr/bin/env bash
# Proves the package list and each way of installing, or those named: readme, git, crate, deb.
# It tests what is committed, and needs root, rustup and cargo-deb.
set -euo pipefail
cd "$(dirname "$0")/.."

launch/setup.sh debootstrap
cargo fetch --locked
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
# shellcheck disable=SC2016
demo='cd "$(mktemp -d)" && roadseg run demo --frames 30 --masks masks --overlay demo.mp4 && test -s masks/000029.png'

new_root() {
  root=$work/$1
  debootstrap --variant=minbase bookworm "$root" >/dev/null
  mkdir -p "$root/rust" "$root/cargo/registry"
}

# Runs a command in the root, with the toolchain and the fetched crates. The mounts end with the command.
inside() {
  # shellcheck disable=SC2016
  unshare --mount sh -ec '
    mount --rbind /dev "$0/dev"
    mount --rbind /proc "$0/proc"
    mount --bind -o ro "$1" "$0/rust"
    mount --bind "$2" "$0/cargo/registry"
    exec chroot "$0" env -i HOME=/root PATH=/rust/bin:/usr/sbin:/usr/bin CARGO_HOME=/cargo CARGO_NET_OFFLINE=true sh -ec "$3"
  ' "$root" "$(rustc --print sysroot)" "${CARGO_HOME:-$HOME/.cargo}/registry" "$1"
}

# The dependencies that are already built are used again.
install_and_run() {
  cargo install --locked --force --target-dir target --root "$work" "$@"
  PATH=$work/bin:$PATH sh -ec "$demo"
}

(($#)) || set -- readme git crate deb
for way; do
  case $way in
  readme)
    new_root readme
    git clone --quiet . "$root/roadseg"
    inside 'cd /roadseg && launch/demo.sh && tests/run.sh'
    ;;
  git) install_and_run --git "file://$PWD" ;;
  crate)
    cargo package --locked --no-verify --target-dir "$work"
    tar -C "$work" -xf "$work"/package/roadseg-*.crate
    install_and_run --path "$work"/roadseg-*/
    ;;
  deb)
    new_root deb
    cargo deb --locked --output "$root/roadseg.deb"
    inside "apt-get update -qq
      DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /roadseg.deb >/dev/null
      ls /usr/share/man/man1/roadseg.1.gz /usr/share/bash-completion/completions/roadseg /usr/lib/systemd/system/roadseg.service
      $demo && roadseg run demo --frames 3 --config /etc/roadseg.toml"
    ;;
  *) echo "$way is no way of installing" >&2 && exit 2 ;;
  esac
  echo "$way: it works."
done
