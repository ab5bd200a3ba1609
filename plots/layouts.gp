# A from-by-to heat map. Needs: data, picture, across, down.
set terminal svg size 230 + 100 * across, 100 + 58 * down font 'sans-serif,13' noenhanced
set output picture
set xrange [-0.5:across - 0.5]
set yrange [down - 0.5:-0.5]
set xlabel 'to'
set ylabel 'from'
set cbrange [0:100]
set cblabel 'share of the ceiling'
set format cb '%.0f%%'
set cbtics 25
set palette defined (0 '#f7fbff', 0.5 '#6baed6', 1 '#08306b') maxcolors 20
set tics scale 0
unset border
unset key
plot data using 1:2:(0.48):(0.47):5:xtic(3):ytic(4) with boxxyerror fs solid noborder lc palette, \
     data using 1:2:(sprintf($6 < 100 ? "%.0f%%\n%.1f GB/s" : "%.0f%%\n%.0f GB/s", $5, $6)):($5 > 60 ? 0xffffff : 0) \
          with labels offset 0, 0.4 tc rgb variable
