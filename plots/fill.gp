# A sparse step's time against its fill. Needs: data, picture, dense (ms, or 0 for no line).
set terminal svg size 1040, 360 font 'sans-serif,13' noenhanced
set output picture
set xlabel 'active cells (% of the box)'
set ylabel 'time of a step (ms)'
set xrange [0:100]
set yrange [0:*]
set border 3
set grid ytics lc rgb '#dddddd' dt solid
set key outside right top reverse Left
plot data using 1:2 with linespoints lt 1 title 'sparse', \
     (dense > 0 ? dense : NaN) with lines lt 2 dt 2 title (dense > 0 ? 'dense' : '')
