# Starts the binary $2 with the arguments after it. If Rust's own harness is not in it, it gets no --show-output, and
# the line $1 says so. That is empty if the operator typed the flag.
note=$1 binary=$2
reports=${0%/*/*}/reports
shift 2

case $binary in */rust_out)
  # Rustdoc sets this only if there is no runner. Without it, all the doctests would share one process.
  export RUSTDOC_DOCTEST_BIN_PATH="$binary"
  # A path with a space cannot be preloaded, so the library is found by its name.
  [ ! -f "$reports/note_exit.so" ] || export PROBATE_EXITS="$reports/doctests.exits" \
    LD_PRELOAD="note_exit.so${LD_PRELOAD:+:$LD_PRELOAD}" LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$reports"
  ;;
esac

for word; do
  shift
  if [ -n "$note" ] && [ "$word" = --show-output ] &&
    ! PATH=$PATH:/usr/bin:/bin LC_ALL=C grep -aqF 'Show captured stdout of successful tests' "$binary"; then
    echo "$note"
  else
    set -- "$@" "$word"
  fi
done
exec "$binary" "$@"
