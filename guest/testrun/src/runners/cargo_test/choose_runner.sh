# Copies runner.toml to $1 if a target without a harness may run, or a doctest may exit with status 0, and else leaves
# that file empty. With a second argument, benchmarks run too.
profile=${0%/*} reports=${1%/*}
PATH=$PATH:/usr/bin:/bin
export LC_ALL=C
: >"$1"
: >"$reports/doctests.exits"

cat "$profile/sources" "$profile/pages" | xargs -0 grep -alsE '(^|[^A-Za-z0-9_])exit *\( *([^1-9 ]|$)' -- /dev/null | grep -q . &&
  cc -shared -fPIC -o "$reports/note_exit.so" "$profile/note_exit.c" -ldl 2>/dev/null

xargs -0 grep -ahsE '^[[:space:]]*(\[|harness *= *false|test *= *true)' -- /dev/null <"$profile/manifests" | (
  while read -r line; do
    case $line in
    '[[bench]]'*) runs=$2 ;;
    '['*) runs=yes ;;
    test*) [ -n "$runs" ] || exit 0 ;;
    *) [ -z "$runs" ] || exit 0 ;;
    esac
  done
  exit 1
) || [ -f "$reports/note_exit.so" ] || exit 0

# Cargo refuses two runners that are chosen by `cfg`. One for a named target simply goes before ours.
has_runner() {
  cat "$1/config" "$1/config.toml" 2>/dev/null | grep -aE '^[[:space:]]*\[|^[^#]*runner' | grep -aA1 'cfg *(' |
    grep -aq runner
}
has_runner "${CARGO_HOME:-$HOME/.cargo}" && exit 0
folder=$PWD/
while [ -n "$folder" ]; do
  folder=${folder%/*}
  has_runner "$folder/.cargo" && exit 0
done
cat "$profile/runner.toml" >"$1"
