# `go test -exec` starts each test binary through this script. The first start also copies out the lines of the
# pinned source that declare tests, so that no binary has to be linked or started a second time to list them.
profile=${0%/*}
reports=$profile/../reports

outline() {
  PATH=$PATH:/usr/bin:/bin
  export LC_ALL=C
  package=$PWD
  cd "$(cat "$profile/root")" || return
  pick() {
    list=$profile/$1
    shift
    xargs -0 grep --null -aHns "$@" -- /dev/null <"$list"
  }
  # Only raw strings and block comments span lines, and either can hold what looks like a test.
  pick tests -E -e '^[[:space:]]*func [^(]|^//go:build|`|/\*|\*/' >"$reports/outline.txt"
  pick sources -E -e '^func Test|^//go:build' >>"$reports/outline.txt"
  pick modules -E -e '^module[[:space:]]' >>"$reports/outline.txt"

  # A function with a test's signature is a helper if anything mentions it.
  names=$(tr '\0' ' ' <"$reports/outline.txt" | grep -av '_test\.go [0-9]*:func Test[^a-z]' |
    sed -n 's/.*:func \([A-Za-z0-9_]*\)([A-Za-z0-9_]* *\*testing\.T) *{.*/\1/p')
  for list in tests sources; do
    [ -z "$names" ] || pick "$list" -wF -e "$names"
  done >"$reports/mentions.txt"

  # Where the root has several modules, another copy of one may have been built in its place.
  [ -e "$profile/nested" ] || return
  root=$PWD
  modules=$(pick modules -E -e '^module[[:space:]]' | tr -d '"\r\0' | sed 's/.*:module[[:space:]]*\([^[:space:]]*\).*/\1/')
  cd "$package" || return
  # shellcheck disable=SC2086 # A module's path has no spaces.
  GOPROXY=off go list -m -e -f '{{if not .Error}}{{.Path}} {{.Dir}}{{end}}' -- $modules | while read -r module folder; do
    printf 'module %s %s\n' "$module" "$folder"
    case $folder/ in
    / | "$root"/*) ;;
    *) find "$folder/" -name '*.go' -exec sha256sum {} + ;;
    esac
  done >"$reports/copies.txt"
}

(set -C && : >"$reports/started" && set +C && outline) </dev/null >/dev/null 2>&1
exec "$@"
