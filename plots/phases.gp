# Each case's time, and below it the phases. Needs: data, picture, bars, and phases: the digits,
# from 1, of those that any case has.
set terminal svg size 1040, 110 + 36 * bars font 'sans-serif,13' noenhanced
set output picture
set xlabel 'time (ms)'
set xrange [0:*]
set yrange [bars - 0.5:-0.5]
set ytics scale 0
set border 1
set grid xtics lc rgb '#dddddd' dt solid
set key outside right top reverse Left
set style fill solid noborder
up_to(last) = sum [k = 3:last] column(k)
# Without phases, the one bar lies in the middle of its row and needs no legend.
shift = strlen(phases) ? 0 : 0.21
if (!strlen(phases)) { unset key }
plot data using 2:0:(0):2:($0 - 0.38 + shift):($0 - 0.04 + shift):ytic(1) with boxxyerror \
          lc rgb '#555555' title 'as timed', \
     for [p = 1:4] data using 2:0:(up_to(p + 1)):(up_to(p + 2)):0:($0 + 0.34) with boxxyerror lt p \
          title (strstrt(phases, sprintf('%d', p)) ? word('compute pack transfer wait', p) : '')
