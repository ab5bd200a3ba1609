# Bandwidth against size. Needs: data, picture, curves, ceiling.
set terminal svg size 1040, 360 + 20 * curves font 'sans-serif,13' noenhanced
set output picture
eval byte_axis
set xlabel 'useful bytes'
set ylabel 'bandwidth (GB/s)'
set yrange [0:*]
set offsets 0, 0, ceiling / 50, 0
set border 3
set grid ytics lc rgb '#dddddd' dt solid
eval legend(curves + 1)
plot ceiling with lines lc rgb '#555555' lw 1.5 dt 2 title sprintf('ceiling, %.4g GB/s', ceiling), \
     for [k = 1:curves] data index k - 1 using 1:2 with linespoints lt k title columnheader(2)
