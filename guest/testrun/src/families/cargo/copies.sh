# Hashes the source of each package outside the root that has the name of a pinned one.
# The argument is Cargo's JSON, which has the manifest of every package that was used.
profile=${0%/*}
PATH=$PATH:/usr/bin:/bin
export LC_ALL=C

names=$(xargs -0 sed -n 's/^ *name *= *\("[^"]*"\).*/^ *name *= *\1/p' -- <"$profile/manifests")
[ -n "$names" ] || exit 0
grep -ao '"manifest_path":"[^"]*"' "$1" | cut -d '"' -f 4 | sort -u | grep -vF "$PWD/" | tr '\n' '\0' |
  xargs -0 grep -ls -e "$names" -- /dev/null | while IFS= read -r manifest; do
  find "${manifest%/*}/" -name target -prune -o -name '*.rs' -exec sha256sum {} +
done
exit 0
