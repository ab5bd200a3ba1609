# Shared by every plot. The line colours are Okabe and Ito's, which suit colour-blind readers.
set encoding utf8
set linetype 1 lc rgb '#0072b2' lw 2 pt 7 ps 0.6
set linetype 2 lc rgb '#d55e00' lw 2 pt 5 ps 0.6
set linetype 3 lc rgb '#009e73' lw 2 pt 9 ps 0.7
set linetype 4 lc rgb '#cc79a7' lw 2 pt 13 ps 0.7
set linetype 5 lc rgb '#e69f00' lw 2 pt 11 ps 0.7
set linetype 6 lc rgb '#56b4e9' lw 2 pt 6 ps 0.6
set linetype 7 lc rgb '#000000' lw 2 pt 4 ps 0.6
set tics nomirror out
# A legend of names stands above its plot, a line for each, so that long ones fit.
legend(lines) = sprintf("set tmargin %d; set key at screen 0.06, screen 0.99 top left reverse Left", lines + 2)
byte_axis = "set logscale x 2; set autoscale xfix; set xtics ('1 B' 1); do for [k = 1:21] { " . \
  "set xtics add (sprintf('%d %s', 4**(k % 5), word('B KiB MiB GiB TiB', k / 5 + 1)) 4.0**k) }"
