# Cases over commits or nights, each against its first value. Needs: data, picture, curves, points,
# quantity, is_wide (for factors on a logarithmic axis), has_failures. The data's first block has
# the tics.
set terminal svg size 1040, 360 + 20 * (curves + has_failures) font 'sans-serif,13' noenhanced
set output picture
set xrange [-0.5:points - 0.5]
set bmargin 4
set border 11
set grid ytics lc rgb '#dddddd' dt solid
eval legend(curves + has_failures)
# A narrow screen shows the right end first, so that has the legend and a scale too.
set key at screen 0.98, screen 0.99 top right noreverse Right
set link y2
set y2tics nomirror out
if (is_wide) {
  set yrange [*<-0.05:0.05<*]
  set ylabel quantity . ', against its first value'
  set ytics ('1×' 0)
  set y2tics ('1×' 0)
  do for [power = -6:6] { do for [digit in '1 2 5'] {
    factor = digit * 10.0**power
    set ytics add (sprintf('%g×', factor) log10(factor))
    set y2tics add (sprintf('%g×', factor) log10(factor))
  } }
} else {
  set ylabel 'change in ' . quantity
  set format y '%+g%%'
  set format y2 '%+g%%'
  set yrange [*<-1:1<*]
}
height(ratio) = is_wide ? (ratio > 0 ? log10(ratio) : NaN) : 100 * (ratio - 1)
plot data index 0 using 1:(height(1)):xtic(strcol(2) . "\n" . strcol(3)) with dots lc rgb '#dddddd' notitle, \
     for [k = 1:curves] data index k using 1:(height($2)) with linespoints lt k \
          ps (points > 60 ? 0.25 : 0.6) title columnheader(2), \
     for [k = 1:curves] data index k using 1:(height($3)) with points lc rgb '#b3261e' \
          pt 2 ps 1.1 lw 2 title (k == 1 && has_failures ? 'failed' : '')
