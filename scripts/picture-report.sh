#!/usr/bin/env bash
# Renews docs/report.png, the README's picture of the report, from the stored results of the H200.
# Usage: scripts/picture-report.sh [PROGRAM]. It needs gnuplot and Chromium.
set -euo pipefail
root=$(dirname "${BASH_SOURCE[0]}")/..
program=${1:-$root/build/bin/fieldmark}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$program" report "$root"/results/h200/{bench,verify}.json --out "$work" >/dev/null

# The page is many screens long, so the picture keeps its verdict and a few sections, in two columns.
cat >>"$work/index.html" <<'END'
<style>
  body { max-width: none; margin: 1rem }
  h1 { margin-top: 0 }
  details:not([open]), .filter, p.note { display: none }
  .plot svg { max-width: 100% }
  #excerpt { display: grid; grid-template-columns: 600px 1fr; gap: 0 2rem }
  #excerpt > div { min-width: 0 }
  #excerpt table { zoom: 0.8 }
</style>
<script>
  function section(title, parts) {
    const all = [...document.querySelectorAll("h3")];
    const kept = [all.find(heading => heading.textContent.startsWith(title))];
    while (kept.length <= parts) kept.push(kept.at(-1).nextElementSibling);
    return kept;
  }
  function column(...elements) {
    const div = document.createElement("div");
    div.append(...elements);
    return div;
  }
  const left = [...section("The roofline", 2), ...section("Changing layout", 1)];
  const right = section("Implementations", 2);
  const excerpt = column(column(...left), column(...right));
  excerpt.id = "excerpt";
  document.head.append(document.querySelector("body > style"));
  document.body.replaceChildren(...document.querySelectorAll("h1, .verdict"), excerpt);
</script>
END

# No name resolves, so the browser can reach nothing. Its sandbox cannot start as root.
chromium --headless --no-sandbox --hide-scrollbars --disable-lcd-text --user-data-dir="$work/profile" \
  --disable-background-networking --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' \
  --window-size=1660,855 --screenshot="$root/docs/report.png" "file://$work/index.html"
