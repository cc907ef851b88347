# Starts the binary $2 with the arguments after it. If Rust's own harness is not in it, it gets no --show-output, and
# the line $1 says so.
note=$1 binary=$2
shift 2

# Rustdoc sets this only if there is no runner. Without it, all the doctests would share one process.
case $binary in */rust_out) export RUSTDOC_DOCTEST_BIN_PATH="$binary" ;; esac

for word; do
  shift
  if [ "$word" = --show-output ] &&
    ! PATH=$PATH:/usr/bin:/bin LC_ALL=C grep -aqF 'Show captured stdout of successful tests' "$binary"; then
    echo "$note"
  else
    set -- "$@" "$word"
  fi
done
exec "$binary" "$@"
