# What the scripts share.
# shellcheck shell=bash disable=SC2034

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# accport and the programs that it builds look here by themselves.
tools=${XDG_DATA_HOME:-$HOME/.local/share}/accport/tools
development_tools=${tools%/*}/development-tools
PATH=$PATH:$development_tools/bin

cargo_options=(--manifest-path "$root/Cargo.toml" --profile "${ACCPORT_CARGO_PROFILE:-release}" --package accport)

accport() { cargo run --quiet "${cargo_options[@]}" -- "$@"; }
