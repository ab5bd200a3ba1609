# Bandwidth against size. Needs: data, picture, curves, ceiling.
set terminal svg size 1040, 400 font 'sans-serif,13' noenhanced
set output picture
set logscale x 2
set xtics ('1 B' 1)
do for [k = 1:21] {
  set xtics add (sprintf('%d %s', 4**(k % 5), word('B KiB MiB GiB TiB', k / 5 + 1)) 4.0**k)
}
set autoscale xfix
set xlabel 'useful bytes'
set ylabel 'bandwidth (GB/s)'
set yrange [0:*]
set offsets 0, 0, ceiling / 50, 0
set border 3
set grid ytics lc rgb '#dddddd' dt solid
set key outside right top reverse Left
plot ceiling with lines lc rgb '#555555' lw 1.5 dt 2 title sprintf('ceiling, %.4g GB/s', ceiling), \
     for [k = 1:curves] data index k - 1 using 1:2 with linespoints lt k title columnheader(2)
