# Compiles Probate's extension for Maven. Usage: sh compile.sh REPORT_FOLDER MVN JAVA [DIGEST]
# With the digest of the extension's source, the classes are kept in the user's cache, and taken from there.
set -e
folder=$1 mvn=$2
kept=${4:+${XDG_CACHE_HOME:-$HOME/.cache}/probate/maven-$4}
if [ -n "$kept" ] && [ -d "$kept/probate" ]; then
  exec cp -R "$kept/probate" "$folder/classes"
fi

jdk=$(dirname "$(dirname "$(readlink -f "$3")")")
# Java 8 has its `java` in a folder `jre`.
javac=${jdk%/jre}/bin/javac
if [ ! -x "$javac" ]; then
  # A version manager's `java` is a script, with one for `javac` beside it.
  javac=$(dirname "$3")/javac
fi
if [ ! -x "$javac" ]; then
  echo "$jdk has no javac; install a JDK, and name it in JAVA_HOME or with --tool java=JDK/bin/java"
  exit 2
fi
maven=$(dirname "$(dirname "$(readlink -f "$mvn")")")
if [ ! -f "$maven/bin/m2.conf" ]; then
  # A wrapper, such as mvnw.
  maven=$(MAVEN_SKIP_RC=1 "$mvn" --batch-mode --version | sed -n 's/^Maven home: //p')
fi
"$javac" -J-XX:TieredStopAtLevel=1 -proc:none -nowarn -Xlint:-options -source 8 -target 8 -encoding UTF-8 \
  -d "$folder/classes" -cp "$maven/lib/*" "$folder"/profile/*.java

if [ -n "$kept" ] && mkdir -p "$kept" && cp -R "$folder/classes/probate" "$kept/$$"; then
  mv "$kept/$$" "$kept/probate"
fi || true
