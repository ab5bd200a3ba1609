# A from-by-to heat map. Needs: data, picture, across, down, and for each band of the scale a word in
# colours and its least share in edges.
set terminal svg size 230 + 100 * across, (down < 3 ? 240 : 100 + 58 * down) font 'sans-serif,13' noenhanced
set output picture
set xrange [-0.5:across - 0.5]
set yrange [down - 0.5:-0.5]
set xlabel 'to'
set ylabel 'from'
bands = words(colours)
set cbrange [0:bands]
set cblabel 'share of the ceiling'
set cbtics ('100%%' bands)
stops = ''
do for [k = 1:bands] {
  set cbtics add (word(edges, k) . '%' k - 1)
  stops = stops . sprintf("%s%d '%s'", k > 1 ? ', ' : '', k, word(colours, k))
}
eval 'set palette defined (' . stops . ') maxcolors bands'
set tics scale 0
unset border
unset key
plot data using 1:2:(0.48):(0.47):($7 + 0.5):xtic(3):ytic(4) with boxxyerror fs solid noborder lc palette, \
     data using 1:2:(sprintf($6 < 100 ? "%.0f%%\n%.1f GB/s" : "%.0f%%\n%.0f GB/s", $5, $6)):($7 < bands / 2 ? 0xffffff : 0) \
          with labels offset 0, 0.4 tc rgb variable
