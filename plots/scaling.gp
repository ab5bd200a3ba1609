# Speed against ranks. Needs: data, picture, curves, ideal (GB/s for each rank).
set terminal svg size 1040, 360 + 20 * curves font 'sans-serif,13' noenhanced
set output picture
set logscale x 2
set autoscale xfix
set xlabel 'ranks'
set ylabel 'bandwidth (GB/s)'
set yrange [0:*]
set border 3
set grid ytics lc rgb '#dddddd' dt solid
eval legend(curves + 1)
plot for [k = 1:curves] data index k - 1 using 1:2 with linespoints lt k title columnheader(2), \
     ideal * x with lines lc rgb '#555555' lw 1.5 dt 2 title 'ideal, for the first curve'
