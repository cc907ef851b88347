# Copies out the lines of the pinned source that declare modules and tests, or show what a test expects.
profile=${0%/*}
PATH=$PATH:/usr/bin:/bin
export LC_ALL=C

pick() {
  xargs -0 grep --null -aHnsE -e "$2" -- /dev/null <"$profile/$1" | cut -b -600
}
items='fn |mod |#\[|\.rs"|"tests/|^[[:space:]]*(impl[ <]|macro_rules!)'
pick sources "$items"'|debug_assert|spawn|is_err|_err\(|Err\(|is_panic|[pP]oison|_unwind'
pick manifests '^ *(\[|name *=|version *=|harness *=)|debug.assertions'
exit 0
