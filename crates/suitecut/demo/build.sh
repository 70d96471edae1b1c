#!/bin/sh
# Builds build/tally with line, branch and call recording, unless it is up to date.
set -eu
cd "$(dirname "$0")"
sources=$(cat build.sh src/* | cksum)
if [ -x build/tally ] && [ "$(cat build/sources)" = "$sources" ]; then
    exit
fi
rm -rf build
mkdir build
for source in src/*.c; do
    ${CC:-cc} -std=c11 -O0 --coverage -finstrument-functions -c "$source" -o "build/$(basename "$source" .c).o"
done
echo "$sources" >build/sources
${CC:-cc} --coverage build/*.o -lm -o build/tally
