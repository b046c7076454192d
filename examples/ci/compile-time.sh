#!/bin/sh
# Fails a CI job when the compile time grows. Run it in the project's root.
#
#   compile-time.sh check BASE [ARGS]   fail if this checkout compiles more slowly than commit BASE
#   compile-time.sh record REV [ARGS]   save a snapshot of commit REV for later checks
#
# ARGS go to `kernkit profile`. The report goes to standard output, as Markdown. The status is 1 for
# a regression of more than $LIMIT, and 2 if the builds could not be compared.
set -eu
limit=${LIMIT:-5%}
snapshots=$PWD/.kernkit/snapshots

die() { echo "compile-time.sh: $*" >&2 && exit 2; }

case ${1:-} in
check | record) ;;
*) die "usage: compile-time.sh check BASE [ARGS], or compile-time.sh record REV [ARGS]" ;;
esac
verb=$1 revision=${2:-}
commit=$(git rev-parse --quiet --verify "$revision^{commit}") ||
    die "'$revision' is not a commit here; if this is a shallow clone, fetch more history"
shift 2

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"; git worktree prune' EXIT
trap 'exit 130' HUP INT TERM

# The name includes the arguments, since only builds with the same arguments can be compared.
base=$snapshots/$commit-$(printf '%s\n' "$@" | cksum | cut -d ' ' -f 1).db
if [ ! -f "$base" ]; then
    folder=$scratch/base/$(git rev-parse --show-prefix)
    git worktree add --quiet --detach "$scratch/base" "$commit" || die "cannot check out $revision"
    git -C "$scratch/base" submodule --quiet update --init --recursive || die "cannot get the submodules"
    # A failed build is saved too, so the snapshot gets its name only afterwards.
    (cd "$folder" && trap 'kernkit stop >/dev/null 2>&1' EXIT &&
        kernkit profile --summary --save "$scratch/base.db" "$@" >&2) || die "$revision does not build"
    mkdir -p "$snapshots"
    rm -f "$snapshots"/*.db
    mv "$scratch/base.db" "$base"
fi
[ "$verb" = check ] || exit 0

kernkit profile --summary --save "$scratch/change.db" "$@" >&2 || die "this checkout does not build"
kernkit diff "$base" "$scratch/change.db" --fail-over "$limit" --format markdown
