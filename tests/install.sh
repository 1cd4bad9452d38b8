#!/usr/bin/env bash
# Proves the package list and each way of installing, or those named: readme, git, crate, deb, wheel, aarch64.
# It tests what is committed, and needs root, cargo-deb and Rust's target aarch64-unknown-linux-gnu.
set -euo pipefail
cd "$(dirname "$0")/.."

launch/setup.sh --test debootstrap python3-venv qemu-user
cargo fetch --locked
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
# shellcheck disable=SC2016
demo='cd "$(mktemp -d)" && roadseg run demo --frames 30 --masks masks --overlay demo.mp4 && test -s masks/000029.png'

# The demo's frame, from the program, must be road to the module too.
python_demo='import numpy, roadseg, sys
road = roadseg.Model().segment(numpy.fromfile(sys.argv[1], numpy.uint8).reshape(360, 640, 3))
assert road.state == "tracking" and 0.2 < road.road_fraction < 0.6, road.road_fraction'

# The arguments are the program.
save_demo_frame() {
  "$@" run demo --size 640x360 --frames 1 --record "$work/demo.mkv" --overwrite
  ffmpeg -v error -y -i "$work/demo.mkv" -f rawvideo -pix_fmt rgb24 "$work/demo.rgb"
}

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

(($#)) || set -- readme git crate deb wheel aarch64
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
  wheel)
    save_demo_frame cargo run --quiet --release --locked --
    /usr/bin/python3 -m venv "$work/python"
    PATH=$work/python/bin:$PATH launch/open-wheel.sh --quiet --wheel-dir "$work"
    for package in "$work"/roadseg_open-*.whl .; do
      "$work/python/bin/pip" install --quiet "$package"
      "$work/python/bin/python" -I -c "$python_demo" "$work/demo.rgb"
      "$work/python/bin/pip" uninstall --quiet --yes roadseg roadseg-open
    done
    ;;
  aarch64)
    rm -f target/aarch64/*.{deb,whl}
    launch/aarch64.sh
    # The root has only what the package asks for, and Python. Nothing configures it, so BLAS is found by its path.
    root=$work/aarch64
    needs=$(dpkg-deb --field target/aarch64/*.deb Depends | sed 's/ ([^)]*)//g')
    mmdebstrap --quiet --variant=extract --architectures=arm64 --include="$needs,python3-numpy" bookworm "$root"
    dpkg-deb --extract target/aarch64/*.deb "$root"
    /usr/bin/python3 -m zipfile --extract target/aarch64/*.whl "$root/wheel"
    libraries=$root/usr/lib/aarch64-linux-gnu
    qemu=(qemu-aarch64 -L "$root" -E "LD_LIBRARY_PATH=$libraries/blas:$libraries/lapack" -E "PYTHONPATH=$root/wheel")
    "${qemu[@]}" "$root/usr/bin/roadseg" run demo --frames 30 --masks "$root/masks" --overlay "$root/demo.mp4"
    test -s "$root/masks/000029.png"
    save_demo_frame "${qemu[@]}" "$root/usr/bin/roadseg"
    "${qemu[@]}" "$root/usr/bin/python3" -c "$python_demo" "$work/demo.rgb"
    ;;
  *) echo "$way is no way of installing" >&2 && exit 2 ;;
  esac
  echo "$way: it works."
done
