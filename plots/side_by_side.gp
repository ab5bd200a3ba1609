# Each kernel's mean bandwidth in several files. Needs: data, picture, files, kernels.
set terminal svg size 1040, 110 + 22 * files + kernels * (8 + 10 * files) font 'sans-serif,13' noenhanced
set output picture
set xlabel 'bandwidth (GB/s), as the geometric mean of the shared cases'
set xrange [0:*]
set yrange [kernels - 0.5:-0.5]
set ytics scale 0
set border 1
set grid xtics lc rgb '#dddddd' dt solid
eval legend(files)
set style fill solid noborder
edge(k) = 0.8 * k / files - 0.4
plot for [k = 1:files] data using k + 1:0:(0):k + 1:($0 + edge(k - 1)):($0 + edge(k)):ytic(1) \
     with boxxyerror lt k title columnheader(k + 1)
