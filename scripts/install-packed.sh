#!/usr/bin/env bash
# Packs this checkout, installs the tarball in the folder given as a user would, and prints the installed command.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
cd "$1"

npm pack --silent "$source" >&2
echo '{}' > package.json
npm install --engine-strict --ignore-scripts --no-audit --no-fund ./se-arena-*.tgz >&2
# The one install script compiles SQLite, which the checkout has done already.
binding=node_modules/better-sqlite3/build/Release
mkdir -p "$binding"
cp "$source/$binding/better_sqlite3.node" "$binding"
echo "$PWD/node_modules/.bin/se-arena"
