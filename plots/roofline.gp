# The roofline. Needs: data, picture, kernels, ceiling (GB/s), peak32 and peak64 (GFLOP/s, or 0),
# least and most (the range of intensities).
set terminal svg size 1040, 420 font 'sans-serif,13' noenhanced
set output picture
set logscale xy
set xrange [least:most]
set samples 400
set xlabel 'intensity (FLOP for each useful byte)'
set ylabel 'arithmetic (GFLOP/s)'
set format y '%.10g'
set border 3
set grid xtics ytics lc rgb '#dddddd' dt solid
set key outside right top reverse Left
top = peak32 > peak64 ? peak32 : peak64
roof(x, peak) = peak > 0 && x * ceiling > peak ? peak : x * ceiling
plot roof(x, top) with lines lc rgb '#555555' lw 1.5 title sprintf('ceiling, %.4g GB/s', ceiling), \
     (peak32 > 0 && x * ceiling > peak32 ? peak32 : NaN) with lines lc rgb '#000000' lw 2 \
          title (peak32 > 0 ? sprintf('f32, %.5g GFLOP/s', peak32) : ''), \
     (peak64 > 0 && x * ceiling > peak64 ? peak64 : NaN) with lines lc rgb '#000000' lw 2 dt 2 \
          title (peak64 > 0 ? sprintf('f64, %.5g GFLOP/s', peak64) : ''), \
     for [k = 1:kernels] data index k - 1 using 1:2 with points lt (k - 1) % 7 + 1 pt 3 + k ps 0.8 \
          title columnheader(2)
